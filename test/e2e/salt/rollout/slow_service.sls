{% set marker = opts['cachedir'] ~ '/probed' %}
service is up:
  cmd.run:
    - name: 'rm {{ marker }} || { touch {{ marker }}; exit 1; }'
    - retry: {attempts: 3, interval: 1}
