name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests start Debian's builds of BIND, Knot, PowerDNS and Chromium, with no AppArmor profile to confine them.
    container:
      image: golang:1.26-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v4
        with:
          # .ci/api compares with the released commit.
          fetch-depth: 0
          persist-credentials: false
      # The runner's user owns the checkout, and the container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  # This proves that the program compiles for every platform, and that the images and the chart build.
  snapshot:
    # On a tag, the release workflow builds the same things.
    if: github.ref_type != 'tag'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make snapshot
      - name: Run the demo in the image that is built from source
        run: |
          docker build --tag zonegate:dev .
          docker run --rm zonegate:dev version | grep "commit $GITHUB_SHA"
          docker run --rm zonegate:dev demo
      - run: docker compose --file deploy/compose/compose.yaml config --quiet
