echo:
  salt.function:
    - name: test.echo
    - tgt: web1
    - arg: ["{{ salt['saltscope.metadata']('foo') }} in {{ salt['saltscope.jid']() }}"]
