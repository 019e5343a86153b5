# For the `hive` and `hypershift` sources. Apply it to the cluster that they ask.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: leak-auditor
rules:
  - apiGroups: [hive.openshift.io]
    resources: [clusterdeployments, clusterprovisions]
    verbs: [list]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: leak-auditor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: leak-auditor
subjects:
  - kind: ServiceAccount
    name: leak-auditor
    namespace: leak-auditor
