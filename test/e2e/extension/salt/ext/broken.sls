{% do salt['rig.break_extension']() %}
function:
  salt.function:
    - name: test.ping
    - tgt: web1
    - metadata: {baz: qux}
runner:
  salt.runner:
    - name: test.sleep
    - s_time: 0
    - metadata: {baz: qux}
milestone:
  saltscope.milestone: []
parallel:
  test.nop:
    - parallel: True
