{% set group = pillar.get('group', 'web*') %}
precheck:
  salt.function:
    - name: test.ping
    - tgt: '*'
deploy:
  salt.state:
    - tgt: '{{ group }}'
    - sls: {{ pillar.get('sls', 'app.install') }}
    - batch: 1
    - failhard: True
migrate:
  salt.state:
    - tgt: {{ pillar.get('database', 'db1') }}
    - sls: app.migrate
restart:
  salt.function:
    - name: test.echo
    - tgt: web1
    - arg: [restarted]
    - onchanges:
      - salt: migrate
