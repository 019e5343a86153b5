# Prometheus alerts for a nightly run. docs/operating.md lists the metrics.
groups:
  - name: leak-auditor
    rules:
      # Where it collects, an audit's success does not count.
      - alert: LeakAuditorNoSuccessfulRun
        expr: |
          time() - (
            max without (command) (leak_auditor_last_success_timestamp_seconds{command="collect"})
            or max without (command) (leak_auditor_last_success_timestamp_seconds{command="audit"})
          ) > 36 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: leak-auditor has had no complete run for 36 hours; see its log and `leak-auditor history`

      - alert: LeakAuditorAbsent
        expr: absent(leak_auditor_last_run_timestamp_seconds)
        for: 36h
        labels: {severity: warning}
        annotations:
          summary: leak-auditor has not run, or its metrics are not scraped

      # Longer than a day, so that a second collection has had its try.
      - alert: LeakAuditorStuck
        expr: leak_auditor_stuck_resources > 0
        for: 26h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} leak(s) in {{ $labels.account }} cannot be removed; the report names each blocker"

      - alert: LeakAuditorQuotaNearlyGone
        expr: leak_auditor_quota_used / leak_auditor_quota_limit >= 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.account }} uses {{ $value | humanizePercentage }} of its {{ $labels.quota }} in {{ $labels.region }}"
