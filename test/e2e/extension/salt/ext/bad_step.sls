first:
  salt.function:
    - name: test.ping
    - tgt: web1
second:
  salt.function:
    - name: test.ping
    - tgt: web1
    - metadata: [not, a, map]
