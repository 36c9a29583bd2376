nothing:
  test.succeed_without_changes: []
