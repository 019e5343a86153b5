rules:
  - name: dead-cluster-leftovers
    description: Everything that a dead cluster owns, on any evidence but weak.
    action: delete
    match: {cluster: dead, evidence: [tag, name, network, reference]}
