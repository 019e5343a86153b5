rules:
  - name: dead-cluster-leftovers
    description: Everything that a dead cluster owns, on any evidence but weak.
    action: delete
    match: {cluster: dead, evidence: [tag, name, network, reference]}

examples:
  - {name: a dead cluster's tagged resource goes, resource: {cluster: dead, evidence: tag}, expect: delete}
  - {name: so does an unmarked one in its network, resource: {cluster: dead, evidence: network}, expect: delete}
  - {name: weak evidence is not enough, resource: {cluster: dead, evidence: weak}, expect: report}
  - {name: a cluster in its grace period stays, resource: {cluster: suspect}, expect: report}
  - {name: an orphan stays, resource: {cluster: none, age: 365d, idle: 365d}, expect: report}
  - {name: a keep marker wins, resource: {cluster: dead, tags: {preserve: "true"}}, expect: keep}
