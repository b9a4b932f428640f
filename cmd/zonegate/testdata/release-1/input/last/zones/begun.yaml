approve: ["4de11f475bde"]
zones: {}
