# The race detector needs cgo, and so a C compiler.
RACE ?= $(shell command -v $$(go env CC) >/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)

# Tools and the test model are installed on first use, outside the checkout.
export DROVER_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/drover
GOLANGCI_LINT ?= .ci/with conda golangci-lint=2.12.2 golangci-lint
WITH_PYTHON := .ci/with pip test/live/requirements.txt
WITH_PYTHON_SDKS := .ci/with pip examples/python/requirements.txt
WITH_NODE_SDK := .ci/with npm examples/node

.PHONY: bench build run test test-clients test-console test-live lint lint-go lint-python lint-node help

build: ## Build bin/gateway, a static binary
	CGO_ENABLED=0 go build -trimpath -o bin/gateway ./cmd/gateway

run: build ## Serve the providers whose keys are in the environment, or a demo
	bin/gateway serve

test: ## Run the Go tests, with the race detector where there is a C compiler
	go test $(RACE) ./...

test-clients: build ## Run real SDKs and coding agents against fake providers (needs python3, npm, unshare, ip)
	$(WITH_PYTHON_SDKS) $(WITH_NODE_SDK) .ci/with npm test/clients go test -tags clients -count 1 ./test/clients

test-console: ## Drive the console in a real browser (needs chromium)
	go test -tags console -count 1 ./test/console

test-live: build ## Drive a real model through the gateway (needs micromamba, python3, redis-server)
	.ci/with conda 'llama.cpp=9222=cpu*' $(WITH_PYTHON) python test/live/main.py bin/gateway

BENCH ?= .
bench: build ## Measure CPU, latency and memory beside a bare proxy, nginx and LiteLLM (needs Linux, two cores, python3)
	go build -o bin/proxy ./test/bench/proxy
	go test -c -o bin/bench ./test/bench
	cd test/bench && ../../.ci/with pip requirements.txt taskset -c 0 ../../bin/bench -test.bench '$(BENCH)' -test.benchtime 1x

lint: lint-go lint-python lint-node ## Run every linter

lint-go: ## Run golangci-lint and go vet (needs micromamba, or GOLANGCI_LINT=your own)
	$(GOLANGCI_LINT) run --build-tags clients,console ./...
	go vet -tags clients,console ./...

lint-python: ## Run ruff and mypy (needs python3)
	$(WITH_PYTHON) ruff check
	$(WITH_PYTHON) ruff format --check
	$(WITH_PYTHON) mypy
	$(WITH_PYTHON_SDKS) mypy --cache-dir .mypy_cache/examples examples/python

lint-node: ## Run eslint and tsc (needs npm)
	$(WITH_NODE_SDK) eslint --config examples/node/eslint.config.js examples/node
	$(WITH_NODE_SDK) tsc --project examples/node
	$(WITH_NODE_SDK) eslint --config internal/console/eslint.config.mjs internal/console
	$(WITH_NODE_SDK) tsc --project internal/console

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile
