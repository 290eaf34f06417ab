# For `promtool test rules`, on the chart's rules for a release in the namespace ops. One sample a minute.
rule_files: [rules.json]
tests:
  - name: a failover is quiet; a standby alone, another release's leader, or no pod at all fires
    interval: 1m
    input_series:
      - series: proportional_scaler_leader{job="proportional-scaler", namespace="ops", instance="a"}
        values: 1x9 stale
      - series: proportional_scaler_leader{job="proportional-scaler", namespace="ops", instance="b"}
        values: 0x11 1x7 0x9 stale
      - series: proportional_scaler_leader{job="proportional-scaler", namespace="other", instance="c"}
        values: 1x60
    alert_rule_test:
      - {alertname: ProportionalScalerNoLeader, eval_time: 11m}
      - {alertname: ProportionalScalerNoLeader, eval_time: 19m}
      - alertname: ProportionalScalerNoLeader
        eval_time: 26m
        exp_alerts: &no-leader
          - exp_labels: {severity: critical, job: proportional-scaler, namespace: ops}
            exp_annotations:
              summary: No replica of the operator leads, or none is scraped.
              description: Workloads keep their counts, and do not follow the cluster's size.
              runbook_url: docs/monitoring.md#proportionalscalernoleader
      - {alertname: ProportionalScalerNoLeader, eval_time: 50m, exp_alerts: *no-leader}

  - name: a watch that recovers is quiet, and one that does not fires
    interval: 1m
    input_series:
      - series: proportional_scaler_watch_healthy{job="proportional-scaler", namespace="ops", instance="a", resource="nodes"}
        values: 1 0x2 1x5 0x10
    alert_rule_test:
      - {alertname: ProportionalScalerWatchUnhealthy, eval_time: 3m}
      - {alertname: ProportionalScalerWatchUnhealthy, eval_time: 9m}
      - alertname: ProportionalScalerWatchUnhealthy
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: proportional-scaler, namespace: ops, instance: a, resource: nodes}
            exp_annotations:
              summary: The operator cannot watch a resource.
              description: a cannot watch nodes, so it misses their changes.
              runbook_url: docs/monitoring.md#proportionalscalerwatchunhealthy

  - name: not ready fires across a change of reason and of leader, but not for a contest
    interval: 1m
    input_series:
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web", type="Ready", status="False", reason="TargetNotFound"}
        values: 1x5 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", instance="b", scaler_namespace="shop", scaler="web", type="Ready", status="False", reason="Forbidden"}
        values: _x6 1x8 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="sound", type="Ready", status="True", reason="Reconciled"}
        values: 1x20
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="sound", type="ScalingLimited", status="False", reason="DesiredWithinRange"}
        values: 1x20
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="fought", type="Ready", status="False", reason="Contested"}
        values: 1x20
    alert_rule_test:
      - {alertname: ProportionalScalerNotReady, eval_time: 9m}
      - alertname: ProportionalScalerNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: &web {severity: warning, job: proportional-scaler, namespace: ops, scaler_namespace: shop, scaler: web}
            exp_annotations:
              summary: A scaler is not ready.
              description: "`kubectl describe pscaler web -n shop` tells why."
              runbook_url: docs/monitoring.md#proportionalscalernotready
      - {alertname: ProportionalScalerNotReady, eval_time: 16m}

  - name: a contest that comes and goes fires, and one burst is quiet
    interval: 1m
    input_series:
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="web", type="Ready", status="False", reason="Contested"}
        values: 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale _ 1 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="burst", type="Ready", status="False", reason="Contested"}
        values: 1x5 stale
    alert_rule_test:
      - {alertname: ProportionalScalerContested, eval_time: 9m}
      - alertname: ProportionalScalerContested
        eval_time: 16m
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: Another writer keeps overwriting a scaler's count.
              description: The target of shop/web starts and stops pods with each overwrite.
              runbook_url: docs/monitoring.md#proportionalscalercontested
      - {alertname: ProportionalScalerContested, eval_time: 22m}

  - name: an hour at the maximum fires, unless suspended; another limit is quiet
    interval: 1m
    input_series:
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="web", type="ScalingLimited", status="True", reason="Maximum"}
        values: 1x70
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="paused", type="ScalingLimited", status="True", reason="Maximum"}
        values: 1x70
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="paused", type="Ready", status="True", reason="Suspended"}
        values: 1x70
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="small", type="ScalingLimited", status="True", reason="Minimum"}
        values: 1x70
    alert_rule_test:
      - {alertname: ProportionalScalerAtMaximum, eval_time: 59m}
      - alertname: ProportionalScalerAtMaximum
        eval_time: 61m
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: A scaler is stuck at its maximum.
              description: The cluster's size asks for more replicas than shop/web may set.
              runbook_url: docs/monitoring.md#proportionalscaleratmaximum

  - name: pods that stay unavailable fire as such, and a slow start is quiet
    interval: 1m
    input_series:
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="web", type="Ready", status="True", reason="PodsUnavailable"}
        values: 1x20 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="slow", type="Ready", status="True", reason="PodsUnavailable"}
        values: 1x12 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="slow", type="Ready", status="True", reason="Reconciled"}
        values: _x13 1x20
    alert_rule_test:
      - {alertname: ProportionalScalerPodsUnavailable, eval_time: 14m}
      - alertname: ProportionalScalerPodsUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: A scaler's target has fewer available pods than its replica count.
              description: "`kubectl describe pscaler web -n shop` tells why."
              runbook_url: docs/monitoring.md#proportionalscalerpodsunavailable
      - {alertname: ProportionalScalerNotReady, eval_time: 16m}
      - {alertname: ProportionalScalerPodsUnavailable, eval_time: 22m}

  - name: each restore fires for an hour, and a missed scrape does not bring it back
    interval: 1m
    input_series:
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web"}
        values: 0x9 1x80 stale 1x80 2x9
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="calm"}
        values: 0x180
    alert_rule_test:
      - {alertname: ProportionalScalerRestored, eval_time: 9m}
      - alertname: ProportionalScalerRestored
        eval_time: 10m
        exp_alerts: &restored
          - exp_labels: *web
            exp_annotations:
              summary: Another writer cut a scaler's replica count in the last hour.
              description: "The count of shop/web was restored, but the cut deleted pods."
              runbook_url: docs/monitoring.md#proportionalscalerrestored
      - {alertname: ProportionalScalerRestored, eval_time: 68m, exp_alerts: *restored}
      - {alertname: ProportionalScalerRestored, eval_time: 71m}
      - {alertname: ProportionalScalerRestored, eval_time: 151m}
      - {alertname: ProportionalScalerRestored, eval_time: 170m}
      - {alertname: ProportionalScalerRestored, eval_time: 175m, exp_alerts: *restored}

  - name: a restore before the first scrape fires, also after that leader is gone
    interval: 1m
    input_series:
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web"}
        values: 0x9 stale
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="b", scaler_namespace="shop", scaler="web"}
        values: _x10 1x9 stale
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="c", scaler_namespace="shop", scaler="web"}
        values: _x20 0x70
    alert_rule_test:
      - {alertname: ProportionalScalerRestored, eval_time: 9m}
      - {alertname: ProportionalScalerRestored, eval_time: 10m, exp_alerts: *restored}
      - {alertname: ProportionalScalerRestored, eval_time: 60m, exp_alerts: *restored}
      - {alertname: ProportionalScalerRestored, eval_time: 81m}

  - name: a replica that leads again and restores before its next scrape fires
    interval: 1m
    input_series:
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web"}
        values: 0x9 stale _x79 1x70
    alert_rule_test:
      - {alertname: ProportionalScalerRestored, eval_time: 89m}
      - {alertname: ProportionalScalerRestored, eval_time: 91m, exp_alerts: *restored}
      - {alertname: ProportionalScalerRestored, eval_time: 152m}

  - name: a restart that resets the counter is quiet, and the next restore fires
    interval: 1m
    input_series:
      - series: proportional_scaler_restores_total{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web"}
        values: 3x89 0x9 3x9
    alert_rule_test:
      - {alertname: ProportionalScalerRestored, eval_time: 89m}
      - {alertname: ProportionalScalerRestored, eval_time: 95m}
      - {alertname: ProportionalScalerRestored, eval_time: 101m, exp_alerts: *restored}

  - name: a pin fires after a day, across a failover; a shorter one is quiet
    interval: 1m
    input_series:
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", instance="a", scaler_namespace="shop", scaler="web", type="ScalingLimited", status="True", reason="Pinned"}
        values: 1x599 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", instance="b", scaler_namespace="shop", scaler="web", type="ScalingLimited", status="True", reason="Pinned"}
        values: _x602 1x847 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="brief", type="ScalingLimited", status="True", reason="Pinned"}
        values: 1x120 stale
      - series: proportional_scaler_condition{job="proportional-scaler", namespace="ops", scaler_namespace="shop", scaler="brief", type="ScalingLimited", status="True", reason="Minimum"}
        values: _x121 1x1400
    alert_rule_test:
      - {alertname: ProportionalScalerPinned, eval_time: 23h59m}
      - alertname: ProportionalScalerPinned
        eval_time: 24h1m
        exp_alerts:
          - exp_labels: *web
            exp_annotations:
              summary: A scaler has been pinned for a day.
              description: "The replica count of shop/web does not follow the cluster's size."
              runbook_url: docs/monitoring.md#proportionalscalerpinned
      - {alertname: ProportionalScalerPinned, eval_time: 24h20m}

  - name: a resizer that is not ready fires across a change of reason, but not for a contest
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="Ready", status="False", reason="TargetNotFound"}
        values: 1x5 stale
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="Ready", status="False", reason="Forbidden"}
        values: _x6 1x8 stale
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="sound", type="Ready", status="True", reason="Reconciled"}
        values: 1x20
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="sound", type="ScalingLimited", status="False", reason="DesiredWithinRange"}
        values: 1x20
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="fought", type="Ready", status="False", reason="Contested"}
        values: 1x20
    alert_rule_test:
      - {alertname: ProportionalResizerNotReady, eval_time: 9m}
      - alertname: ProportionalResizerNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: &resizer {severity: warning, job: proportional-scaler, namespace: ops, resizer_namespace: shop, resizer: web}
            exp_annotations:
              summary: A resizer is not ready.
              description: "`kubectl describe presizer web -n shop` tells why."
              runbook_url: docs/monitoring.md#proportionalresizernotready
      - {alertname: ProportionalResizerNotReady, eval_time: 16m}

  - name: a contested resizer fires
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="Ready", status="False", reason="Contested"}
        values: 1x9 stale
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="lost", type="Ready", status="False", reason="TargetNotFound"}
        values: 1x20
    alert_rule_test:
      - {alertname: ProportionalResizerContested, eval_time: 4m}
      - alertname: ProportionalResizerContested
        eval_time: 6m
        exp_alerts:
          - exp_labels: *resizer
            exp_annotations:
              summary: Another writer keeps overwriting a resizer's requests or limits.
              description: "The target of shop/web restarts its pods with each overwrite."
              runbook_url: docs/monitoring.md#proportionalresizercontested
      - {alertname: ProportionalResizerContested, eval_time: 11m}

  - name: a blocked resizer fires its own alert, and no other
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="Ready", status="False", reason="ResizeBlocked"}
        values: 1x64 stale
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="ScalingLimited", status="True", reason="Maximum"}
        values: 1x64 stale
    alert_rule_test:
      - {alertname: ProportionalResizerBlocked, eval_time: 4m}
      - alertname: ProportionalResizerBlocked
        eval_time: 6m
        exp_alerts:
          - exp_labels: *resizer
            exp_annotations:
              summary: A resizer's target cannot run at the size that it needs.
              description: "`kubectl describe presizer web -n shop` tells why."
              runbook_url: docs/monitoring.md#proportionalresizerblocked
      - {alertname: ProportionalResizerNotReady, eval_time: 12m}
      - {alertname: ProportionalResizerAtMaximum, eval_time: 62m}
      - {alertname: ProportionalResizerBlocked, eval_time: 66m}

  - name: a restored size fires for an hour, also if it came before the first scrape
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_restores_total{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web"}
        values: _x10 1x89 2x9
      - series: proportional_scaler_resizer_restores_total{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="calm"}
        values: 0x110
    alert_rule_test:
      - {alertname: ProportionalResizerRestored, eval_time: 9m}
      - alertname: ProportionalResizerRestored
        eval_time: 10m
        exp_alerts: &size-restored
          - exp_labels: *resizer
            exp_annotations:
              summary: Another writer cut a resizer's requests or limits in the last hour.
              description: "The size of shop/web was restored, but each of the two changes restarts pods."
              runbook_url: docs/monitoring.md#proportionalresizerrestored
      - {alertname: ProportionalResizerRestored, eval_time: 71m}
      - {alertname: ProportionalResizerRestored, eval_time: 101m, exp_alerts: *size-restored}

  - name: an OOM kill fires for an hour, also if it came before the first scrape
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_oom_kills_total{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web"}
        values: _x10 1x89 2x9
      - series: proportional_scaler_resizer_oom_kills_total{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="calm"}
        values: 0x110
    alert_rule_test:
      - {alertname: ProportionalResizerOOMKilled, eval_time: 9m}
      - alertname: ProportionalResizerOOMKilled
        eval_time: 10m
        exp_alerts: &killed
          - exp_labels: *resizer
            exp_annotations:
              summary: A container was OOM-killed at a resizer's memory limit in the last hour.
              description: The formula of shop/web may be too low. Its events say what it did.
              runbook_url: docs/monitoring.md#proportionalresizeroomkilled
      - {alertname: ProportionalResizerOOMKilled, eval_time: 71m}
      - {alertname: ProportionalResizerOOMKilled, eval_time: 101m, exp_alerts: *killed}

  - name: a resizer's pods that stay unavailable fire, and a slow rollout is quiet
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="Ready", status="True", reason="PodsUnavailable"}
        values: 1x20
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="slow", type="Ready", status="True", reason="PodsUnavailable"}
        values: 1x12 stale
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="slow", type="Ready", status="True", reason="Reconciled"}
        values: _x13 1x20
    alert_rule_test:
      - {alertname: ProportionalResizerPodsUnavailable, eval_time: 14m}
      - alertname: ProportionalResizerPodsUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: *resizer
            exp_annotations:
              summary: A resizer's target has pods that are not available.
              description: "`kubectl describe presizer web -n shop` tells why."
              runbook_url: docs/monitoring.md#proportionalresizerpodsunavailable

  - name: a resizer at a maximum for an hour fires, unless suspended
    interval: 1m
    input_series:
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="web", type="ScalingLimited", status="True", reason="Maximum"}
        values: 1x70
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="paused", type="ScalingLimited", status="True", reason="Maximum"}
        values: 1x70
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="paused", type="Ready", status="True", reason="Suspended"}
        values: 1x70
      - series: proportional_scaler_resizer_condition{job="proportional-scaler", namespace="ops", resizer_namespace="shop", resizer="small", type="ScalingLimited", status="True", reason="Minimum"}
        values: 1x70
    alert_rule_test:
      - {alertname: ProportionalResizerAtMaximum, eval_time: 59m}
      - alertname: ProportionalResizerAtMaximum
        eval_time: 61m
        exp_alerts:
          - exp_labels: *resizer
            exp_annotations:
              summary: A resizer is stuck at a maximum.
              description: "The cluster's size asks for a larger request or limit than shop/web may set."
              runbook_url: docs/monitoring.md#proportionalresizeratmaximum
