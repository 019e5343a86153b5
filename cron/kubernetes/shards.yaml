# In place of cronjobs.yaml, for a fleet: an Indexed Job of four shards a night, and one digest over all of them.
# The store is PostgreSQL. This volume holds the reports, in a folder for each shard.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: leak-auditor-reports
  namespace: leak-auditor
spec:
  accessModes: [ReadWriteMany]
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
      completionMode: Indexed
      completions: 4  # Change the /4 in `args` with it.
      parallelism: 4
      activeDeadlineSeconds: 14400
      # A shard that was killed starts again. One that ended by itself, incomplete or refused, does not.
      backoffLimitPerIndex: 2
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget, status: "True"}]
          - action: FailIndex
            onExitCodes: {operator: In, values: [1, 2]}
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
              args: [collect, -c, /etc/leak-auditor/config.yaml, --yes, --shard, "$(SHARD)/4"]
              env:
                - name: LEAK_AUDITOR_STATE
                  valueFrom:
                    secretKeyRef: {name: leak-auditor-database, key: url}
                - name: SHARD
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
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
                - {name: data, mountPath: /var/lib/leak-auditor, subPathExpr: "shard-$(SHARD)"}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: config, secret: {secretName: leak-auditor-config}}
            - {name: data, persistentVolumeClaim: {claimName: leak-auditor-reports}}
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
              env:
                - name: LEAK_AUDITOR_STATE
                  valueFrom:
                    secretKeyRef: {name: leak-auditor-database, key: url}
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
            - {name: data, persistentVolumeClaim: {claimName: leak-auditor-reports}}
            - {name: tmp, emptyDir: {}}
