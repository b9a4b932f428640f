approve: ["82e6bf76dc3f"]
zones: {}
