restore:
  salt.state:
    - tgt: web1
    - sls: text.app
