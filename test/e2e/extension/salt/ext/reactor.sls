# A run in a thread of the reactor's process.
run:
  runner.{{ data['fun'] }}:
    - args:
      - mods: ext.held_echo
      - metadata: {foo: {{ data['side'] }}}
      - pillar: {{ data['gates'] | json }}
