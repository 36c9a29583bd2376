{% for name, seconds in [('fetch assets', 1.2), ('fetch packages', 0.8), ('fetch certificates', 0.4)] %}
{{ name }}:
  cmd.run:
    - name: sleep {{ seconds }}
    - parallel: True
{% endfor %}
assemble release:
  cmd.run:
    - name: sleep 0.2
    - require:
      - cmd: fetch assets
      - cmd: fetch packages
      - cmd: fetch certificates
