{% do salt['file.read'](pillar['inside']) %}
include:
  - ext.echo
