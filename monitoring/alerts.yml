# Prometheus alert rules for the metrics of GvlCoz::Prometheus. docs/metrics.md explains them.
groups:
  - name: gvl_coz
    rules:
      - alert: GvlFull
        expr: |
          sum by (job, instance) (rate(gvl_coz_process_held_seconds_total[5m]))
            / sum by (job, instance) (rate(gvl_coz_process_measured_seconds_total[5m])) > 0.8
          and
          sum by (job, instance) (rate(gvl_coz_process_waited_seconds_total[5m]))
            / sum by (job, instance) (rate(gvl_coz_process_measured_seconds_total[5m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The GVL of {{ $labels.instance }} is held {{ $value | humanizePercentage }} of the time, and threads queue for it.
          description: More threads cannot help. Add processes, or record the app to find the Ruby code that is worth making faster.

      - alert: GvlHog
        expr: |
          sum by (job, label) (rate(gvl_coz_wait_caused_seconds_total{label!~"\\((gc|hand-over|other)\\)"}[5m]))
            / on (job) group_left sum by (job) (rate(gvl_coz_wait_caused_seconds_total[5m])) > 0.5
          and on (job)
          sum by (job) (rate(gvl_coz_process_waited_seconds_total[5m]))
            / sum by (job) (rate(gvl_coz_process_measured_seconds_total[5m])) > 0.25
          unless on (job, label)
          sum by (job, label) (rate(gvl_coz_waited_seconds_count[5m]))
            / on (job) group_left sum by (job) (rate(gvl_coz_waited_seconds_count[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.label }} causes {{ $value | humanizePercentage }} of the waiting for the GVL in {{ $labels.job }}."
          description: It is at most a tenth of the requests or jobs. Make it faster, or give it processes of its own.

      - alert: GvlWaitsForGc
        expr: |
          sum by (job) (rate(gvl_coz_wait_caused_seconds_total{label="(gc)"}[5m]))
            / sum by (job) (rate(gvl_coz_wait_caused_seconds_total[5m])) > 0.3
          and
          sum by (job) (rate(gvl_coz_process_waited_seconds_total[5m]))
            / sum by (job) (rate(gvl_coz_process_measured_seconds_total[5m])) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Garbage collection causes {{ $value | humanizePercentage }} of the waiting for the GVL in {{ $labels.job }}.
          description: Record the app to find the code that sets it off, or let the heap start larger.

      - alert: GvlRequestsQueue
        expr: |
          histogram_quantile(0.95, sum by (job, le) (rate(gvl_coz_queued_seconds_bucket{point="request"}[5m]))) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: One request in 20 to {{ $labels.job }} waits {{ $value | humanizeDuration }} or more for a thread.
          description: If the GVL is full, add processes. If it has room, add threads.

      - alert: GvlProcessStalled
        expr: |
          timestamp(gvl_coz_process_updated_timestamp_seconds) - gvl_coz_process_updated_timestamp_seconds > 60
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Process {{ $labels.pid }} of {{ $labels.instance }} has given no figures for {{ $value | humanizeDuration }}.
          description: It is alive, so it is stopped, or one of its threads is keeping the GVL in C code.
