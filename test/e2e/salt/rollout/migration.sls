# The first step hangs until the file `gate` is there.
migrate:
  salt.state:
    - tgt: 'n*'
    - sls: rollout.wait
    - pillar: {gate: '{{ pillar['gate'] }}'}
    - timeout: 2
finish:
  salt.function:
    - name: test.ping
    - tgt: 'n*'
    - require:
      - salt: migrate
