# Thirteen quick steps. Runs with the same `word` make the very same calls.
# The timeout is for a small machine, where Salt would give up on its own busy minions and name no job.
{% for number in range(13) %}
step {{ number }}:
  salt.function:
    - name: test.echo
    - tgt: {{ ['web1', 'web2', 'db1'][number % 3] }}
    - timeout: 120
    - arg: [{{ pillar['word'] }} {{ number // 2 }}]
{% endfor %}
