# Fails every other time that it runs on a minion.
{% set marker = opts['cachedir'] ~ '/tried' %}
{% if salt['file.file_exists'](marker) %}
{% do salt['file.remove'](marker) %}
take lock:
  test.succeed_with_changes: []
{% else %}
{% do salt['file.touch'](marker) %}
take lock:
  test.fail_without_changes:
    - comment: another process holds the lock
{% endif %}
