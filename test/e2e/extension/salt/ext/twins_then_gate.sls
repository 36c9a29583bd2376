include:
  - ext.twins
  - ext.gated
