zones:
  example.com:
    records:
      - {name: old1.spent, type: A, value: 198.51.100.1}
      - {name: old2.spent, type: A, value: 198.51.100.1}
      - {name: old3.spent, type: A, value: 198.51.100.1}
