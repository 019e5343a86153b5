# A cautious start, in place of the default pack. What an untagged resource needs stays too.
rules:
  - name: dead-cluster-tagged-leftovers
    description: Only what carries a dead cluster's own marker.
    action: delete
    match: {cluster: dead, evidence: tag}
