# The compiler runs on the builder's own platform, so no emulation is needed:
#   docker buildx build --platform linux/amd64,linux/arm64 --tag REGISTRY/zonegate:v1 --push .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.release=$VERSION" -o /out/zonegate ./cmd/zonegate
RUN mkdir /out/empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build --chown=65532:65532 /out/empty /tmp
COPY --from=build --chown=65532:65532 /out/empty /var/lib/zonegate
COPY --from=build /out/zonegate /zonegate
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# The default stateDir is under the home directory.
ENV HOME=/var/lib/zonegate
WORKDIR /var/lib/zonegate
EXPOSE 8080 8081
ENTRYPOINT ["/zonegate"]
CMD ["run"]
