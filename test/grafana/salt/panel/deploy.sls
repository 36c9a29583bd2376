# Each step's second state waits for a file in the folder `gates`, so that a test decides when the run moves on.
{% for step, target, gate in [('migrate database', 'db1', 'database'), ('deploy <i>web</i> tier', 'web*', 'web')] %}
{{ step }}:
  salt.state:
    - tgt: '{{ target }}'
    - sls: panel.gated
    - pillar:
        gate: {{ pillar['gates'] }}/{{ gate }}
        broken: {{ pillar.get('broken') | tojson }}
{% endfor %}
