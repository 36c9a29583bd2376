deeper:
  salt.runner:
    - name: saltscope.orch
    - mods: ext.echo
    - metadata: {depth: 2}
