{% set node = pillar['orchestrate']['node_name'] %}
install:
  salt.state:
    - tgt: {{ node }}
    - sls: rollout.install
    - pillar: {broken: '{{ pillar.get('broken', '') }}'}
roll back:
  salt.function:
    - name: test.echo
    - tgt: {{ node }}
    - arg: [restored]
    - onfail:
      - salt: install
