# The zones, and who may use which names. One person needs only one team, which holds them all.
zones:
  example.com:
    providers: [local]   # names from the operator's configuration
    ownership: shared    # records that Zonegate did not make are left alone

teams:
  home:                  # its records are in home.yaml
    names: [example.com] # this name and all below it
