zones:
  example.com: {providers: [com]}
  example.org: {providers: [org]}
teams:
  web: {names: [example.com], namespaces: [web]}
  guarded: {names: [guarded.example.com]}
  spent: {names: [spent.example.com]}
  begun: {names: [example.org]}
