# Thirteen quick steps. Runs with the same `word` make the very same calls.
{% for number in range(13) %}
step {{ number }}:
  salt.function:
    - name: test.echo
    - tgt: {{ ['web1', 'web2', 'db1'][number % 3] }}
    - arg: [{{ pillar['word'] }} {{ number // 2 }}]
{% endfor %}
