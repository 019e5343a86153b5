apiVersion: v1
kind: Namespace
metadata:
  name: leak-auditor
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: leak-auditor
  namespace: leak-auditor
