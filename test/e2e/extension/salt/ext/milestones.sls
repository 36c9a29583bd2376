{% set node = pillar['orchestrate']['node_name'] %}
started:
  saltscope.milestone:
    - message: Deployment has started
    - node: {{ node }}
install:
  salt.state:
    - tgt: {{ node }}
    - sls: app.install
ready:
  saltscope.milestone:
    - message: The node is ready
    - node: {{ node }}
    - prefix: metalk8s/orchestrate/deploy_node
