reached:
  saltscope.milestone: []
