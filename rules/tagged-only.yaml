# A cautious start, in place of the default pack. What an untagged resource needs stays too.
rules:
  - name: dead-cluster-tagged-leftovers
    description: Only what carries a dead cluster's own marker.
    action: delete
    match: {cluster: dead, evidence: tag}

examples:
  - {name: a dead cluster's tagged resource goes, resource: {cluster: dead, evidence: tag}, expect: delete}
  - {name: one known by its name alone stays, resource: {cluster: dead, evidence: name}, expect: report}
  - {name: a cluster that may be alive stays, resource: {cluster: unknown, evidence: tag}, expect: report}
