zones:
  example.com:
    records:
      - {name: old1.guarded, type: A, value: 198.51.100.1}
      - {name: old2.guarded, type: A, value: 198.51.100.1}
      - {name: old3.guarded, type: A, value: 198.51.100.1}
