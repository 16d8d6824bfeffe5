# The race detector needs cgo, and so a C compiler.
RACE ?= $(shell command -v $$(go env CC) >/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)

# Tools and the test model are installed on first use, outside the checkout.
export DROVER_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/drover
GOLANGCI_LINT ?= .ci/with conda golangci-lint=2.12.2 golangci-lint
WITH_PYTHON := .ci/with pip test/live/requirements.txt

.PHONY: build run test test-live lint lint-go lint-python help

build: ## Build bin/gateway, a static binary
	CGO_ENABLED=0 go build -trimpath -o bin/gateway ./cmd/gateway

run: build ## Serve the providers whose keys are in the environment, or a demo
	bin/gateway serve

test: ## Run the Go tests, with the race detector where there is a C compiler
	go test $(RACE) ./...

test-live: build ## Drive a real model through the gateway (needs micromamba, python3, redis-server)
	.ci/with conda 'llama.cpp=9222=cpu*' $(WITH_PYTHON) python test/live/main.py bin/gateway

lint: lint-go lint-python ## Run every linter

lint-go: ## Run golangci-lint and go vet (needs micromamba, or GOLANGCI_LINT=your own)
	$(GOLANGCI_LINT) run ./...
	go vet ./...

lint-python: ## Run ruff and mypy (needs python3)
	$(WITH_PYTHON) ruff check
	$(WITH_PYTHON) ruff format --check
	$(WITH_PYTHON) mypy

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
