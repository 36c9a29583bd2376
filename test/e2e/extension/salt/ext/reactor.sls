# Two runs that start at the same moment, in threads of the reactor's process.
{% for side in ['left', 'right'] %}
{{ side }}:
  runner.saltscope.orchestrate:
    - args:
      - mods: ext.echo
      - metadata: {foo: {{ side }}}
{% endfor %}
