# The everyday tasks. "make" alone lists them. See docs/CONTRIBUTING.md.

# The checkers and test servers are installed here, as .ci/run does.
ZONEGATE_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/zonegate-tools
export PATH := $(ZONEGATE_TOOLS)/bin:$(PATH):/usr/sbin

# Git is asked for these because Go records no commit under "go run" or in a linked worktree.
# In a copy with no .git they stay empty, so that an enclosing repository's commit is not taken for ours.
ifneq ($(wildcard .git),)
VERSION := $(shell git describe --tags --always --dirty)
COMMIT := $(shell git rev-parse HEAD)$(if $(shell git status --porcelain),-dirty)
endif
STAMP = -ldflags "-X main.release=$(VERSION) -X main.releaseCommit=$(COMMIT)"

IMAGE = zonegate:dev
PACKAGES = ./...

.PHONY: help build install demo test lint format tools check image snapshot clean

help: ## List these tasks
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "%-10s%s\n", $$1, $$2}' Makefile

build: ## Build ./zonegate
	go build $(STAMP) -o zonegate ./cmd/zonegate

install: ## Install zonegate in Go's bin directory
	go install $(STAMP) ./cmd/zonegate

demo: ## Run the demo
	go run $(STAMP) ./cmd/zonegate demo

test: ## Run the tests, or only those of PACKAGES=./zones/...
	go test -timeout 40m $(PACKAGES)

lint: ## Run golangci-lint, after "make tools"
	golangci-lint run $(PACKAGES)

format: ## Format the Go files
	gofmt -w .

tools: ## Install the checkers and the servers that the tests use
	.ci/install "$(ZONEGATE_TOOLS)"

check: ## Install those, and run every check
	.ci/run

image: ## Build the container image, named IMAGE=zonegate:dev
	docker build --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT) --tag $(IMAGE) .

snapshot: ## Build a release in dist/ and dist-chart/, and publish nothing; without Docker, add FLAGS=--skip=docker
	.ci/install "$(ZONEGATE_TOOLS)" release
	ZONEGATE_COMMIT=$(COMMIT) goreleaser release --snapshot --clean $(FLAGS)

clean: ## Remove what build and snapshot wrote
	rm -rf zonegate dist dist-chart
