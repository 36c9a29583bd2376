# salt-run state.orchestrate shop.deploy pillar='{metadata: {release: 2.14.0}, slow_nodes: [web03], broken_nodes: [web06]}'
{% set release = salt['pillar.get']('metadata:release', 'latest') %}
{% set web_pillar = {
  'release': release,
  'slow_nodes': pillar.get('slow_nodes', []),
  'broken_nodes': pillar.get('broken_nodes', []),
} %}

announce release:
  salt.runner:
    - name: event.send
    - tag: shop/release/started
    - data: {release: {{ release | tojson }}}

preflight checks:
  salt.state:
    - tgt: '*'
    - sls: shop.preflight
    - require:
      - salt: announce release

warm cache:
  salt.state:
    - tgt: 'cache*'
    - sls: shop.cache
    - parallel: True
    - require:
      - salt: preflight checks

migrate database:
  salt.runner:
    - name: state.orchestrate
    - mods: shop.database
    - require:
      - salt: preflight checks

deploy canary:
  salt.state:
    - tgt: web01
    - sls: shop.web
    - pillar: {{ web_pillar | tojson }}
    - require:
      - salt: warm cache
      - salt: migrate database

deploy web tier:
  salt.state:
    - tgt: 'web* and not web01'
    - tgt_type: compound
    - sls: shop.web
    - pillar: {{ web_pillar | tojson }}
    - batch: 4
    - require:
      - salt: deploy canary

switch traffic:
  salt.state:
    - tgt: 'lb*'
    - sls: shop.balancer
    - require:
      - salt: deploy web tier

roll back:
  salt.runner:
    - name: state.orchestrate
    - mods: shop.rollback
    - onfail:
      - salt: deploy web tier
