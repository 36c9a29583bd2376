# A state with `fire_event` does not say how many there are, so a plain one goes first.
begin:
  test.nop
prepare:
  test.succeed_without_changes:
    - name: prepared
    - fire_event: <b>prepared</b>
wait at the gate:
  cmd.run:
    - name: until [ -e {{ pillar['gate'] }} ]; do sleep 0.1; done
check:
  test.configurable_test_state:
    - result: {{ grains['id'] != pillar['broken'] }}
    - changes: False
    - comment: <img src=x> is not <u>healthy</u>
