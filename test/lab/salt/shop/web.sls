{% from 'shop/work.jinja' import work %}
{% set slow = grains['id'] in pillar.get('slow_nodes', []) %}
{% set broken = grains['id'] in pillar.get('broken_nodes', []) %}
{{ work('drain connections', 0.5) }}
{{ work('download release', 10 if slow else 0.9) }}
{{ work('verify checksum', 0.2, changes=False) }}
{{ work('install dependencies', 1.2) }}
{{ work('render app config', 0.2) }}
{{ work('link current release', 0.1) }}
{{ work('restart shop service', 1.0) }}

check health endpoint:
  test.configurable_test_state:
    - changes: False
    - result: {{ not broken }}
    - comment: {{ 'Health check returned 503, libvips 8.15 is required but 8.12 is installed' if broken else 'Healthy' }}

rejoin load balancer:
  test.succeed_with_changes:
    - require:
      - test: check health endpoint
