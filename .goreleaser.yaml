# Builds a release from one tag, such as v1.2.3. See "Making a release" in docs/installing.md.
version: 2
project_name: zonegate

env:
  # Where the image and the chart go, as HOST/OWNER. The release workflow derives it from its repository.
  - REGISTRY={{ envOrDefault "ZONEGATE_REGISTRY" "localhost" }}

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot"

before:
  hooks:
    # The chart has a directory of its own, as GoReleaser requires dist to be empty after these hooks.
    - .ci/chart {{ .Version }} {{ .Env.REGISTRY }}/zonegate dist-chart

builds:
  - main: ./cmd/zonegate
    targets: [linux_amd64_v1, linux_arm64_v8.0, darwin_arm64_v8.0, darwin_amd64_v1, windows_amd64_v1]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    # Go records the commit, except in a linked worktree, where "make snapshot" gives it.
    # GoReleaser's own .Commit is not used, as it is "none" in a clone that has no remote.
    ldflags:
      - -s -w -X main.release=v{{ .Version }} -X main.releaseCommit={{ envOrDefault "ZONEGATE_COMMIT" "" }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README.md, docs/*, deploy/systemd/*]

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files: &chart
    - glob: dist-chart/zonegate-{{ .Version }}.tgz

# The Dockerfile's stage "release" takes the binary that was built above, so the image and the archive hold the same one.
dockers:
  - goarch: amd64
    use: buildx
    image_templates: ["{{ .Env.REGISTRY }}/zonegate:v{{ .Version }}-amd64"]
    build_flag_templates:
      - --platform=linux/amd64
      - --target=release
      # With provenance the image would be a list of its own, which "docker manifest" cannot put in another.
      - --provenance=false
      - --label=org.opencontainers.image.version=v{{ .Version }}
      - --label=org.opencontainers.image.revision={{ .FullCommit }}
      - --label=org.opencontainers.image.source={{ .GitURL }}
  - goarch: arm64
    use: buildx
    image_templates: ["{{ .Env.REGISTRY }}/zonegate:v{{ .Version }}-arm64"]
    build_flag_templates:
      - --platform=linux/arm64
      - --target=release
      - --provenance=false
      - --label=org.opencontainers.image.version=v{{ .Version }}
      - --label=org.opencontainers.image.revision={{ .FullCommit }}
      - --label=org.opencontainers.image.source={{ .GitURL }}

docker_manifests:
  - name_template: "{{ .Env.REGISTRY }}/zonegate:v{{ .Version }}"
    image_templates:
      - "{{ .Env.REGISTRY }}/zonegate:v{{ .Version }}-amd64"
      - "{{ .Env.REGISTRY }}/zonegate:v{{ .Version }}-arm64"

publishers:
  - name: chart
    # No build has this id, so the command runs for the chart alone.
    ids: [chart]
    extra_files: *chart
    cmd: helm push {{ .ArtifactPath }} oci://{{ .Env.REGISTRY }}/charts

release:
  # The workflow's repository. Left to itself GoReleaser asks Git's remote, and "goreleaser check" fails if there is none.
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "" }}'
    name: '{{ base (envOrDefault "GITHUB_REPOSITORY" "") }}'
  prerelease: auto
  extra_files: *chart
