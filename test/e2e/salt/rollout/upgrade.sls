# One nested orchestration for each node, one after another. The install fails on the node in `broken`.
{% set runner = pillar.get('runner', 'state.orchestrate') %}
precheck:
  salt.function:
    - name: test.ping
    - tgt: 'n*'
{% for node in ['n1', 'n2', 'n3'] %}
deploy {{ node }}:
  salt.runner:
    - name: {{ runner }}
    - mods: rollout.node
    - pillar: {orchestrate: {node_name: {{ node }}}, broken: '{{ pillar.get('broken', '') }}'}
    - require:
      - salt: {{ 'precheck' if loop.first else 'deploy ' ~ loop.previtem }}
{% endfor %}
