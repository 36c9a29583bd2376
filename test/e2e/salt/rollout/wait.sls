wait at the gate:
  cmd.run:
    - name: 'touch {{ pillar["gate"] }}.{{ grains["id"] }}; until [ -e {{ pillar["gate"] }} ]; do sleep 0.1; done'
