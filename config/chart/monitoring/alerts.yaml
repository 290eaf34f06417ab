# A Prometheus rule file. The chart makes its PrometheusRule from it, with the release's own job and runbook address.
groups:
  - name: proportional-scaler
    rules:
      - alert: ProportionalScalerNoLeader
        expr: absent(proportional_scaler_leader{job="proportional-scaler"} == 1)
        for: 5m
        # With no leader there is no series to take labels from. Change the namespace to the operator's.
        labels: {severity: critical, job: proportional-scaler, namespace: kube-system}
        annotations:
          summary: No replica of the operator leads, or none is scraped.
          description: Workloads keep their counts, and do not follow the cluster's size.
          runbook_url: docs/monitoring.md#proportionalscalernoleader

      - alert: ProportionalScalerWatchUnhealthy
        expr: proportional_scaler_watch_healthy{job="proportional-scaler"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The operator cannot watch a resource.
          description: "{{ $labels.instance }} cannot watch {{ $labels.resource }}, so it misses their changes."
          runbook_url: docs/monitoring.md#proportionalscalerwatchunhealthy

      # The reason and the pod are left out of the labels, as a change in either would restart the wait.
      - alert: ProportionalScalerNotReady
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            proportional_scaler_condition{job="proportional-scaler", type="Ready", status="False", reason!="Contested"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A scaler is not ready.
          description: "`kubectl describe pscaler {{ $labels.scaler }} -n {{ $labels.scaler_namespace }}` tells why."
          runbook_url: docs/monitoring.md#proportionalscalernotready

      # A slow rival makes the condition come and go, hence the range. One burst ends before the wait does.
      - alert: ProportionalScalerContested
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            max_over_time(proportional_scaler_condition{job="proportional-scaler", type="Ready", reason="Contested"}[5m])
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Another writer keeps overwriting a scaler's count.
          description: "The target of {{ $labels.scaler_namespace }}/{{ $labels.scaler }} starts and stops pods with each overwrite."
          runbook_url: docs/monitoring.md#proportionalscalercontested

      - alert: ProportionalScalerAtMaximum
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            proportional_scaler_condition{job="proportional-scaler", type="ScalingLimited", reason="Maximum"}
            unless ignoring (type, status, reason)
            proportional_scaler_condition{job="proportional-scaler", type="Ready", reason="Suspended"}
          )
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A scaler is stuck at its maximum.
          description: "The cluster's size asks for more replicas than {{ $labels.scaler_namespace }}/{{ $labels.scaler }} may set."
          runbook_url: docs/monitoring.md#proportionalscaleratmaximum

      - alert: ProportionalScalerPodsUnavailable
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            proportional_scaler_condition{job="proportional-scaler", type="Ready", reason="PodsUnavailable"}
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A scaler's target has fewer available pods than its replica count.
          description: "`kubectl describe pscaler {{ $labels.scaler }} -n {{ $labels.scaler_namespace }}` tells why."
          runbook_url: docs/monitoring.md#proportionalscalerpodsunavailable

      # increase() misses a counter whose first sample is above 0, as when a leader restores before its first scrape.
      # So the second part finds a counter above 0 that did not have that value an hour ago.
      - alert: ProportionalScalerRestored
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            increase(proportional_scaler_restores_total{job="proportional-scaler"}[1h]) > 0
            or (
              max_over_time(proportional_scaler_restores_total{job="proportional-scaler"}[1h]) > 0
              unless max_over_time(proportional_scaler_restores_total{job="proportional-scaler"}[1h])
                == last_over_time(proportional_scaler_restores_total{job="proportional-scaler"}[1h] offset 1h)
            )
          )
        labels:
          severity: warning
        annotations:
          summary: Another writer cut a scaler's replica count in the last hour.
          description: "The count of {{ $labels.scaler_namespace }}/{{ $labels.scaler }} was restored, but the cut deleted pods."
          runbook_url: docs/monitoring.md#proportionalscalerrestored

      # The range bridges a failover, which would restart the wait.
      - alert: ProportionalScalerPinned
        expr: |
          max by (job, namespace, scaler_namespace, scaler) (
            max_over_time(proportional_scaler_condition{job="proportional-scaler", type="ScalingLimited", reason="Pinned"}[5m])
          )
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: A scaler has been pinned for a day.
          description: "The replica count of {{ $labels.scaler_namespace }}/{{ $labels.scaler }} does not follow the cluster's size."
          runbook_url: docs/monitoring.md#proportionalscalerpinned

  - name: proportional-resizer
    rules:
      - alert: ProportionalResizerNotReady
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            proportional_scaler_resizer_condition{job="proportional-scaler", type="Ready", status="False", reason!~"Contested|ResizeBlocked"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A resizer is not ready.
          description: "`kubectl describe presizer {{ $labels.resizer }} -n {{ $labels.resizer_namespace }}` tells why."
          runbook_url: docs/monitoring.md#proportionalresizernotready

      - alert: ProportionalResizerContested
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            proportional_scaler_resizer_condition{job="proportional-scaler", type="Ready", reason="Contested"}
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Another writer keeps overwriting a resizer's requests or limits.
          description: "The target of {{ $labels.resizer_namespace }}/{{ $labels.resizer }} restarts its pods with each overwrite."
          runbook_url: docs/monitoring.md#proportionalresizercontested

      - alert: ProportionalResizerBlocked
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            proportional_scaler_resizer_condition{job="proportional-scaler", type="Ready", reason="ResizeBlocked"}
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A resizer's target cannot run at the size that it needs.
          description: "`kubectl describe presizer {{ $labels.resizer }} -n {{ $labels.resizer_namespace }}` tells why."
          runbook_url: docs/monitoring.md#proportionalresizerblocked

      # The second part is as in ProportionalScalerRestored.
      - alert: ProportionalResizerRestored
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            increase(proportional_scaler_resizer_restores_total{job="proportional-scaler"}[1h]) > 0
            or (
              max_over_time(proportional_scaler_resizer_restores_total{job="proportional-scaler"}[1h]) > 0
              unless max_over_time(proportional_scaler_resizer_restores_total{job="proportional-scaler"}[1h])
                == last_over_time(proportional_scaler_resizer_restores_total{job="proportional-scaler"}[1h] offset 1h)
            )
          )
        labels:
          severity: warning
        annotations:
          summary: Another writer cut a resizer's requests or limits in the last hour.
          description: "The size of {{ $labels.resizer_namespace }}/{{ $labels.resizer }} was restored, but each of the two changes restarts pods."
          runbook_url: docs/monitoring.md#proportionalresizerrestored

      # The second part is as in ProportionalScalerRestored.
      - alert: ProportionalResizerOOMKilled
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            increase(proportional_scaler_resizer_oom_kills_total{job="proportional-scaler"}[1h]) > 0
            or (
              max_over_time(proportional_scaler_resizer_oom_kills_total{job="proportional-scaler"}[1h]) > 0
              unless max_over_time(proportional_scaler_resizer_oom_kills_total{job="proportional-scaler"}[1h])
                == last_over_time(proportional_scaler_resizer_oom_kills_total{job="proportional-scaler"}[1h] offset 1h)
            )
          )
        labels:
          severity: warning
        annotations:
          summary: A container was OOM-killed at a resizer's memory limit in the last hour.
          description: "The formula of {{ $labels.resizer_namespace }}/{{ $labels.resizer }} may be too low. Its events say what it did."
          runbook_url: docs/monitoring.md#proportionalresizeroomkilled

      - alert: ProportionalResizerPodsUnavailable
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            proportional_scaler_resizer_condition{job="proportional-scaler", type="Ready", reason="PodsUnavailable"}
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A resizer's target has pods that are not available.
          description: "`kubectl describe presizer {{ $labels.resizer }} -n {{ $labels.resizer_namespace }}` tells why."
          runbook_url: docs/monitoring.md#proportionalresizerpodsunavailable

      - alert: ProportionalResizerAtMaximum
        expr: |
          max by (job, namespace, resizer_namespace, resizer) (
            proportional_scaler_resizer_condition{job="proportional-scaler", type="ScalingLimited", reason="Maximum"}
            unless ignoring (type, status, reason)
            proportional_scaler_resizer_condition{job="proportional-scaler", type="Ready", reason=~"Suspended|ResizeBlocked"}
          )
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A resizer is stuck at a maximum.
          description: "The cluster's size asks for a larger request or limit than {{ $labels.resizer_namespace }}/{{ $labels.resizer }} may set."
          runbook_url: docs/monitoring.md#proportionalresizeratmaximum
