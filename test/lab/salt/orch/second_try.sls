deploy until it holds:
  salt.state:
    - tgt: web1
    - sls: app.second_try
    - retry: {attempts: 3, interval: 1}
verify:
  salt.function:
    - name: test.ping
    - tgt: web1
    - require:
      - salt: deploy until it holds
