restore previous release:
  salt.state:
    - tgt: 'web*'
    - sls: shop.restore

verify web tier:
  salt.function:
    - name: test.ping
    - tgt: 'web*'
    - require:
      - salt: restore previous release

announce rollback:
  salt.runner:
    - name: event.send
    - tag: shop/release/rolled_back
    - require:
      - salt: verify web tier
