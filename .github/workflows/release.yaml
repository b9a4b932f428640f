name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]
permissions:
  contents: read
jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # for the release and its files
      packages: write # for the image and the chart
    steps:
      - uses: actions/checkout@v4
        with:
          # The release notes list the commits since the previous tag.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true
          # Nothing that another run compiled goes into a release.
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install GoReleaser, Helm and Syft
        run: |
          .ci/install "$RUNNER_TEMP/tools" release
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      - name: Build and publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # A commit may have two tags, such as a candidate's and the final one.
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GITHUB_TOKEN"
          # A registry's names are in lower case.
          ZONEGATE_REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" goreleaser release --clean
