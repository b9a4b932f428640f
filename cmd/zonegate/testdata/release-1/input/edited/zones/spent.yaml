zones:
  example.com:
    records:
      - {name: outside, type: A, value: 198.51.100.1}
