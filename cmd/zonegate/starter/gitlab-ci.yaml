# Checks the zone files in every pipeline. It needs no DNS credential. The job is in the stage "test", so change
# that if your pipeline has no such stage.
#
# Zonegate has no published release, so this builds it from a project that you name. Set these under
# Settings > CI/CD > Variables, and do not mark them as protected:
#   ZONEGATE_REPOSITORY  group/name of your copy of Zonegate's source, on this GitLab
#   ZONEGATE_REF         the commit or tag to build; without it, the default branch
# If that copy is private, add this project to its job token allowlist.
[[ block "gitlab-ci.yaml job" . -]]
.zonegate:
  stage: test
  image: golang:1.26
  timeout: 15m
  needs: []
  inherit: {default: false}
  script:
    - |
      if [ -z "$ZONEGATE_REPOSITORY" ]; then
        echo "Set the variable ZONEGATE_REPOSITORY to the group/name of your copy of Zonegate's source."
        exit 1
      fi
    - source=$(mktemp -d)
    - git clone --quiet "$CI_SERVER_PROTOCOL://gitlab-ci-token:$CI_JOB_TOKEN@$CI_SERVER_HOST:$CI_SERVER_PORT/$ZONEGATE_REPOSITORY.git" "$source"
    - git -C "$source" checkout --quiet "${ZONEGATE_REF:-HEAD}"
    - go build -C "$source" -o zonegate ./cmd/zonegate
    - |
      "$source/zonegate" validate --dir "$ZONES_DIR"

[[ block "gitlab-ci.yaml check" . -]]
[[ printf "zonegate validate %s" . | printf "%q" ]]:
  extends: .zonegate
  variables:
    ZONES_DIR: {value: [[ printf "%q" . ]], expand: false}
[[ end -]]
[[ end -]]
