check service:
  test.succeed_without_changes
