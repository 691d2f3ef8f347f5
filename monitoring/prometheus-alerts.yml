# Alert rules for Spillway's gauges, as Flink's Prometheus reporter names them. See docs/monitoring.md.
groups:
  - name: spillway
    rules:
      - alert: SpillwayDiskFullWithinAnHour
        expr: min by (job_name, host, tm_id) (flink_taskmanager_job_task_operator_spillway_secondsUntilDiskFull >= 0) < 3600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Spill files on {{ $labels.host }} run out of room in {{ $value | humanizeDuration }}, and {{ $labels.job_name }} then fails.
          description: Add disk or TaskManagers, or raise state.backend.spillable.disk-quota. The largestKeys gauge shows whether one key is the cause.

      - alert: SpillwayDiskFullWithinADay
        expr: min by (job_name, host, tm_id) (flink_taskmanager_job_task_operator_spillway_secondsUntilDiskFull >= 0) < 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Spill files on {{ $labels.host }} run out of room in {{ $value | humanizeDuration }}.
          description: Check that the state of {{ $labels.job_name }} is meant to grow, and that it has a TTL or timers that clear it.

      - alert: SpillwayHeapTakenByOtherData
        expr: >-
          min by (job_name, host, tm_id) (flink_taskmanager_job_task_operator_spillway_heapBudgetBytes)
          / on (tm_id) group_left max by (tm_id) (flink_taskmanager_Status_JVM_Memory_Heap_Max) < 0.03
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Keyed state on {{ $labels.host }} has almost no heap left, so spilling cannot free any more.
          description: Look at the job's own objects and its operator state, or raise taskmanager.memory.task.heap.size.

      - alert: SpillwayCollectorUnderStrain
        expr: max by (job_name, host, tm_id) (flink_taskmanager_job_task_operator_spillway_heapBudgetCause) > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: On {{ $labels.host }}, garbage collection and not heap usage limits the state on the heap.
          description: The heapBudgetCause gauge says why. Check the collector and the TaskManager's processors.

      - alert: SpillwayIndexOutgrowsManagedMemory
        expr: flink_taskmanager_job_task_operator_spillway_indexBytes > flink_taskmanager_job_task_operator_spillway_managedMemoryBytes
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The index of {{ $labels.operator_name }} in {{ $labels.job_name }} has overflowed to files, which slows it.
          description: Raise taskmanager.memory.managed.size.

      - alert: SpillwayHotKey
        expr: >-
          flink_taskmanager_job_task_operator_spillway_hottestKeyShare > 0.5
          and flink_taskmanager_job_task_operator_spillway_accessesPerSecond > 10000
        for: 15m
        labels:
          severity: info
        annotations:
          summary: One key has {{ $value | humanizePercentage }} of the accesses of {{ $labels.operator_name }}, subtask {{ $labels.subtask_index }}.
          description: More parallelism will not help this subtask. Its hottestKeys gauge names the key.

      - alert: SpillwayLargeKey
        expr: flink_taskmanager_job_task_operator_spillway_largestKeyBytes > 2 ^ 30
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: One key of {{ $labels.operator_name }}, subtask {{ $labels.subtask_index }}, holds {{ $value | humanize1024 }}B.
          description: Its largestKeys gauge names the key. A list of over 2 GiB cannot go into a canonical savepoint.
