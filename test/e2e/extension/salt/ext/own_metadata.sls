runner:
  salt.runner:
    - name: rig.own_metadata
    - metadata: [not, a, map]
