# Prometheus alert rules for go-redlock. List this file under rule_files.
groups:
  - name: redlock
    rules:
      # increase misses a loss that came before the series was first scraped. The second half
      # catches it: the counter is above zero, and ten minutes ago it was not the same. That looks
      # back an hour for a sample, so that a failed scrape does not report an old loss again.
      # A lock that ends because its client was closed is part of a shutdown, and is left out.
      - alert: RedlockLockLost
        expr: |
          increase(redlock_losses_total{outcome!="closed"}[10m]) > 0
          or (
            redlock_losses_total{outcome!="closed"} > 0
            unless redlock_losses_total == last_over_time(redlock_losses_total[1h] offset 10m)
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} lost a lock in the last ten minutes ({{ $labels.outcome }})."

      # A set of one node never has one to spare, so it gets only RedlockNoQuorum.
      - alert: RedlockNoNodeToSpare
        expr: redlock_nodes_spare <= 0 and redlock_nodes > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has no Redis node to spare. Run redlock doctor."

      - alert: RedlockNoQuorum
        expr: redlock_nodes_spare < 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has too few Redis nodes to take a lock. Run redlock doctor."

      # Without the health collector, the two rules above would stay silent through any outage.
      - alert: RedlockHealthNotCollected
        expr: count by (job, instance) (redlock_held) unless on (job, instance) redlock_nodes
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} uses locks, but has not registered NewHealthCollector."
