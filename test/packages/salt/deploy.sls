# The second step lasts for as long as /run/hold exists.
prepare:
  salt.function:
    - name: test.ping
    - tgt: web1

install:
  salt.state:
    - tgt: web1
    - sls: app
    - require:
      - salt: prepare
