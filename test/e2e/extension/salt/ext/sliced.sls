batch:
  salt.function:
    - name: test.ping
    - tgt: 'web*'
    - batch: 1
    - metadata: {how: batch}
subset:
  salt.function:
    - name: test.echo
    - tgt: 'web*'
    - arg: [canary]
    - subset: 1
    - metadata: {how: subset}
polled:
  salt.function:
    - name: test.sleep
    - tgt: web1
    - arg: [1.5]
    - timeout: 1
retried:
  salt.state:
    - tgt: web1
    - sls: app.second_try
    - retry: {attempts: 3, interval: 0}
retried in parallel:
  salt.state:
    - tgt: web2
    - sls: app.second_try
    - retry: {attempts: 3, interval: 0}
    - parallel: True
