migrate primary:
  salt.state:
    - tgt: db1
    - sls: shop.primary

catch up replica:
  salt.state:
    - tgt: db2
    - sls: shop.replica
    - require:
      - salt: migrate primary
