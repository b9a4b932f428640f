zones:
  example.org:
    records:
      - {name: old1, type: A, value: 198.51.100.1}
      - {name: old2, type: A, value: 198.51.100.1}
      - {name: old3, type: A, value: 198.51.100.1}
