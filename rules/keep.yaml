# Always loaded. The usual keep markers, in any letter case and with any value.
rules:
  - name: keep-marked
    description: A resource that carries a keep marker.
    action: keep
    match:
      any: &markers
        - tags: {"do?not?delete": "*"}
        - tags: {"*[/:]do?not?delete": "*"}
        - tags: {donotdelete: "*"}
        - tags: {preserve: "*"}
        - tags: {keep: "*"}
        - tags: {cloud-nuke-excluded: "*"}
        - tags: {shiftstack-prune: keep}
        - tags: {policy: ["not?delete", notdelete, "do?not?delete", skip]}
        - until_tag: ["keep?until", keepuntil, cloud-nuke-after]
        - name: ["*do[-_ ]not[-_ ]delete*", "*donotdelete*", preserve, "preserve[-_. ]*", "*[-_. ]preserve", "*[-_. ]preserve[-_. ]*"]

  - name: keep-marked-cluster
    description: On a network or a machine, a keep marker keeps the whole cluster.
    action: keep
    scope: cluster
    match:
      role: [network, machine]
      any: *markers
