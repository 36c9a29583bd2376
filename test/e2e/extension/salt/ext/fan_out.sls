{% do salt['rig.mend_parallel_runners']() %}
fan out:
  salt.parallel_runners:
    - metadata: {baz: qux}
    - runners:
        first:
          - name: config.get
          - kwarg: {key: file_roots}
        second:
          - name: config.get
          - kwarg: {key: pillar_roots}
