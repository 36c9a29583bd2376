# Stays open until the file that the pillar names as `gate` exists. It fails if that file is not empty.
wait:
  cmd.run:
    - name: until test -e {{ pillar['gate'] }}; do sleep 0.1; done; test ! -s {{ pillar['gate'] }}
    - shell: /bin/sh
ping:
  salt.function:
    - name: test.ping
    - tgt: web1
    - require:
      - cmd: wait
