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

examples:
  - name: an old volume that has been detached for a week goes
    resource: {cluster: none, kind: volume, age: 45d, idle: 8d}
    expect: delete
  - name: one that was detached yesterday stays
    resource: {cluster: none, kind: volume, age: 45d, idle: 1d}
    expect: report
  - name: an idle address goes
    resource: {cluster: none, kind: elastic-ip, age: 8d, idle: 8d}
    expect: delete
  - name: a dangling ingress record goes
    resource: {cluster: none, kind: dns-record, name: "*.apps.old.example.com", age: 8d, idle: 8d}
    expect: delete
  - name: any other dangling record stays
    resource: {cluster: none, kind: dns-record, name: shop.apps.example.com, age: 8d, idle: 8d}
    expect: report
