wait for the test:
  cmd.run:
    - name: touch /run/reached; while [ -e /run/hold ]; do sleep 0.2; done
