zones: {}
