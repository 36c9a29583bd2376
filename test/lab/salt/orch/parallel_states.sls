fetch in parallel:
  salt.state:
    - tgt: 'web[12]'
    - sls: app.parallel
