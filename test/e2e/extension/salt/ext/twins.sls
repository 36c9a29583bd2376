# Nothing that stock Salt says while they run tells these two apart.
{% for side in ['left', 'right'] %}
{{ side }}:
  salt.runner:
    - name: state.orchestrate
    - mods: ext.twin
    - metadata: {side: {{ side }}}
    - parallel: True
{% endfor %}
