# Who may do what. Let only the admins approve changes to this file.
zones:
  example.com:
    providers: [local]           # names from the operator's configuration
    ownership: shared            # records that Zonegate did not make are left alone
    maxDeletes: 10               # more deletions at once wait for approval
    ignore: [legacy.example.com] # never touched, nor anything below it

teams:
  # A grant covers the name and all below it. The longest grant wins.
  team-a:
    names: [a.example.com, shop.example.com]
    namespaces: [team-a]         # the only namespaces that its records may read
    reviewers: ["@acme/team-a"]
  team-b:
    names: [example.com]         # the apex, and all that is not team-a's
    namespaces: [team-b]
    reviewers: ["@acme/team-b"]

admins: ["@acme/platform"]
