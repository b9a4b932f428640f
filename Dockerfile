# The compiler runs on the builder's own platform, so no emulation is needed:
#   docker buildx build --platform linux/amd64,linux/arm64 --tag REGISTRY/zonegate:v1 --push .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS toolchain
RUN mkdir /empty

FROM toolchain AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
ARG COMMIT
# Without COMMIT, the commit is read from the refs that .dockerignore lets through. Git needs only an empty
# objects directory for that. It cannot tell from them whether the files have uncommitted changes.
RUN --mount=type=cache,target=/root/.cache/go-build \
    mkdir -p .git/objects .git/refs && \
    commit=${COMMIT:-$(git rev-parse --quiet --verify HEAD 2>/dev/null || true)} && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false -ldflags="-s -w -X main.release=$VERSION -X main.releaseCommit=$commit" \
    -o /out/zonegate ./cmd/zonegate

FROM scratch AS runtime
COPY --from=toolchain /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=toolchain --chown=65532:65532 /empty /tmp
COPY --from=toolchain --chown=65532:65532 /empty /var/lib/zonegate
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# The default stateDir is under the home directory.
ENV HOME=/var/lib/zonegate
WORKDIR /var/lib/zonegate
EXPOSE 8080 8081
ENTRYPOINT ["/zonegate"]
CMD ["run"]

# GoReleaser builds this stage, in a directory that holds the finished binary.
FROM runtime AS release
COPY zonegate /zonegate

# The default stage builds from source.
FROM runtime
COPY --from=build /out/zonegate /zonegate
