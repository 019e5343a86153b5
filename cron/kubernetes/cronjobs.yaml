# One process a night, and a digest every Monday. docs/deploy.md has the steps.
# config.yaml keeps `state` and `reports` under /var/lib/leak-auditor, which is this volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: leak-auditor
  namespace: leak-auditor
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: leak-auditor-collect
  namespace: leak-auditor
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0  # The next night's run finishes what this one leaves.
      activeDeadlineSeconds: 14400
      template:
        spec:
          serviceAccountName: leak-auditor
          restartPolicy: Never
          terminationGracePeriodSeconds: 300
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            # fsGroup: 1001  # Needed outside OpenShift, which assigns its own.
          containers:
            - name: leak-auditor
              image: registry.example.com/leak-auditor:latest
              args: [collect, -c, /etc/leak-auditor/config.yaml, --yes]
              envFrom:
                - secretRef: {name: leak-auditor}
              resources:
                requests: {cpu: 250m, memory: 512Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/leak-auditor, readOnly: true}
                - {name: data, mountPath: /var/lib/leak-auditor}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: config, secret: {secretName: leak-auditor-config}}
            - {name: data, persistentVolumeClaim: {claimName: leak-auditor}}
            - {name: tmp, emptyDir: {}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: leak-auditor-digest
  namespace: leak-auditor
spec:
  schedule: "0 8 * * 1"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 1800
      template:
        spec:
          serviceAccountName: leak-auditor
          restartPolicy: Never
          terminationGracePeriodSeconds: 300
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            # fsGroup: 1001  # Needed outside OpenShift, which assigns its own.
          containers:
            - name: leak-auditor
              image: registry.example.com/leak-auditor:latest
              args: [digest, -c, /etc/leak-auditor/config.yaml, --since, 7d, --out, /var/lib/leak-auditor/digest, --send]
              envFrom:
                - secretRef: {name: leak-auditor}
              resources:
                requests: {cpu: 250m, memory: 512Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /etc/leak-auditor, readOnly: true}
                - {name: data, mountPath: /var/lib/leak-auditor}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: config, secret: {secretName: leak-auditor-config}}
            - {name: data, persistentVolumeClaim: {claimName: leak-auditor}}
            - {name: tmp, emptyDir: {}}
