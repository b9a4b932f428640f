zones:
  example.com:
    records:
      - {name: new1.guarded, type: A, value: 198.51.100.1}
      - {name: new2.guarded, type: A, value: 198.51.100.1}
      - {name: new3.guarded, type: A, value: 198.51.100.1}
      - {name: new4.guarded, type: A, value: 198.51.100.1}
