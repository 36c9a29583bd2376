base:
  '*': [fleet]
