# Written out of order, with every way in which a step can end without a job.
last:
  test.nop:
    - require:
      - test: chang*
      - salt: ping
changes:
  test.succeed_with_changes: []
ping:
  salt.function:
    - name: test.ping
    - tgt: 'G@role:web and web1'
    - tgt_type: compound
    - require:
      - first
first:
  cmd.run:
    - name: 'true'
    - require_in:
      - test: changes
fails:
  test.fail_without_changes:
    - comment: out of disk
blocked:
  salt.function:
    - name: test.ping
    - tgt: web1
    - require:
      - test: fails
rescue:
  test.nop:
    - onfail:
      - test: fails
not needed:
  test.nop:
    - onchanges:
      - test: last
watches:
  test.succeed_without_changes:
    - watch:
      - test: changes
restart:
  test.succeed_with_changes: []
drain:
  test.nop:
    - prereq:
      - test: restart
done already:
  cmd.run:
    - name: 'false'
    - unless: 'true'
    - parallel: True
