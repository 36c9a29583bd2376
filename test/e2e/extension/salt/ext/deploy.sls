# One step of each kind that starts a job.
function:
  salt.function:
    - name: test.echo
    - tgt: web1
    - arg: ["{{ salt['saltscope.metadata']('foo') }} in {{ salt['saltscope.jid']() }}"]
    - metadata: {baz: qux}
state:
  salt.state:
    - tgt: web1
    - sls: ext.nothing
    - metadata: {foo: nearer}
runner:
  salt.runner:
    - name: test.sleep
    - s_time: 0
    - metadata: {kind: runner}
wheel:
  salt.wheel:
    - name: key.list_all
    - metadata: {kind: wheel}
nested:
  salt.runner:
    - name: state.orchestrate
    - mods: ext.middle
    - metadata: {depth: 1}
