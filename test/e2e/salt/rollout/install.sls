start service:
  cmd.run:
    - name: {{ '"echo port 6443 is in use >&2; exit 1"' if pillar.get('broken') == grains['id'] else '"true"' }}
