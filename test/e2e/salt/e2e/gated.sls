# The middle step hangs until the file `gate` is there.
before:
  salt.function:
    - name: test.echo
    - tgt: web1
    - arg: [before]
wait at the gate:
  salt.function:
    - name: cmd.run
    - tgt: web1
    - arg: ['until [ -e {{ pillar["gate"] }} ]; do sleep 0.1; done']
    - kwarg: { python_shell: True }
after:
  salt.state:
    - tgt: web1
    - sls: app.install
