{% set password = pillar['db']['password'] %}
login with {{ password }}:
  cmd.run:
    - name: echo {{ password }} --token=CANARY-in-a-flag
    - fire_event: True
print a return value:
  cmd.run:
    - name: printf 'CAN%sY-in-changes' AR
fetch:
  test.configurable_test_state:
    - name: https://deploy:CANARY-in-a-url@repo.example/app.tgz
    - result: False
    - changes: False
    - comment: |
        Access denied for {{ password }} with Authorization: Bearer CANARY-bearer-1234567890
        -----BEGIN RSA PRIVATE KEY-----
        CANARYinAPrivateKey
        -----END RSA PRIVATE KEY-----
cannot start:
  cmd.run:
    - name: /no/such/program
    - cwd: /no/such/folder
    - env: [{ DEPLOY: CANARY-in-a-dump }]
