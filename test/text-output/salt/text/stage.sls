install:
  salt.state:
    - tgt: 'web*'
    - sls: text.app
inner:
  salt.runner:
    - name: state.orchestrate
    - mods: text.rollback
