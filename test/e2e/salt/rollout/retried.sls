take the lock:
  salt.state:
    - tgt: n1
    - sls: app.second_try
    - retry: {attempts: 3, interval: 3}
wait for the service:
  salt.state:
    - tgt: n1
    - sls: rollout.slow_service
