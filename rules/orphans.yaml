# Opt-in: resources of no cluster that cost money while nothing uses them.
rules:
  - name: old-detached-volumes
    action: delete
    match: {cluster: none, kind: [volume, disk], age: 30d, idle: 7d}

  - name: idle-addresses
    action: delete
    match: {cluster: none, kind: [elastic-ip, address, floating-ip, eip], age: 7d, idle: 7d}

  - name: dangling-cluster-records
    description: API and ingress records whose load balancer is gone.
    action: delete
    match: {cluster: none, kind: dns-record, name: ["api.*", "api-int.*", "[*].apps.*"], age: 7d, idle: 7d}
