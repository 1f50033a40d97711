production:
  dispatchers:
    - polling_interval: 0.1
  workers:
    - queues: "*"
      threads: <%= ENV.fetch("JOB_THREADS", 3) %>
      polling_interval: 0.1
