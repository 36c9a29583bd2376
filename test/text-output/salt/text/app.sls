fetch release:
  cmd.run:
    - name: echo fetched
write config:
  test.configurable_test_state:
    - name: /etc/shop/app.conf
    - changes: True
    - comment: "wrote it\n\nResult: False"
    - warnings: the old format is deprecated
check service:
  test.succeed_without_changes:
    - name: 'shop - Function: none'
restart service:
  test.succeed_with_changes:
    - onchanges:
      - test: check service
warm caches:
  test.succeed_without_changes:
    - names: [pages, prices]
{% if grains['id'] == 'web2' %}
migrate:
  cmd.run:
    - name: |
        cat /proc/self/comm
        printf 'ID: %s%s\nResult: True\n' CANARY plum4471
        exit 3
open port:
  test.configurable_test_state:
    - result: False
    - changes: False
    - comment: "port 8080 is in use\nby another process"
announce:
  test.nop:
    - require:
      - cmd: migrate
{% endif %}
