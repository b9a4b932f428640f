# Checks the zone files of every pull request. It needs no DNS credential.
#
# Zonegate has no published release, so this builds it from a repository that you name. Set these under
# the repository's settings for Actions:
#   ZONEGATE_REPOSITORY    variable: owner/name of your copy of Zonegate's source, on this forge
#   ZONEGATE_REF           variable: the commit or tag to build; without it, the default branch
#   ZONEGATE_SOURCE_TOKEN  secret, only if that copy is private: a token that can read it and nothing else
name: Validate DNS
on:
  pull_request:
permissions:
  contents: read
jobs:
[[ block "actions.yaml job" . ]]  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - if: vars.ZONEGATE_REPOSITORY == ''
        run: |
          echo "::error::Set the variable ZONEGATE_REPOSITORY to the owner/name of your copy of Zonegate's source."
          exit 1
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ZONEGATE_REPOSITORY }}
          ref: ${{ vars.ZONEGATE_REF }}
          token: ${{ secrets.ZONEGATE_SOURCE_TOKEN || github.token }}
          path: source
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: source/go.mod
          cache-dependency-path: source/go.sum
      - run: go build -o "$RUNNER_TEMP/zonegate" ./cmd/zonegate
        working-directory: source
      - uses: actions/checkout@v4
        with:
          path: dns
          persist-credentials: false
[[ block "actions.yaml check" . ]]      - run: |
          "$RUNNER_TEMP/zonegate" validate --dir "$ZONES_DIR"
        working-directory: dns
        env:
          ZONES_DIR: [[ printf "%q" . ]]
[[ end -]]
[[ end -]]
