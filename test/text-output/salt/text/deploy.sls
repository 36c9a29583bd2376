check:
  salt.state:
    - tgt: 'web*'
    - sls: text.quiet
drain:
  salt.function:
    - name: cmd.run
    - tgt: 'web*'
    - arg: [echo drained]
probe:
  salt.function:
    - name: test.retcode
    - tgt: web2
    - arg: [4]
on the master:
  cmd.run:
    - name: echo here
stage:
  salt.runner:
    - name: state.orchestrate
    - mods: text.stage
does not render:
  salt.state:
    - tgt: web1
    - sls: app.broken
announce:
  salt.function:
    - name: test.ping
    - tgt: web1
    - require:
      - salt: stage
roll back:
  salt.runner:
    - name: state.orchestrate
    - mods: text.rollback
    - onfail:
      - salt: stage
