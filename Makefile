# Every target builds alike, so that the dependencies are compiled once.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# The race detector needs cgo, and so a C compiler.
RACE ?= $(shell command -v $$(go env CC) >/dev/null && echo -race)
# It slows the gateway tenfold, so of the tests in test/ it sees those in which most happens at once. RACED=. is all.
RACED ?= Stampede|Reload|HangUp|Parallel|AtOnce|Alert|ToldOnce|Drain|SlotIsShared|OutsideJudges|OwnToolRounds

# .ci/run sets one that fails on a skip.
GO_TEST ?= go test -vet off

# Tools and the test model are installed on first use, outside the checkout.
export DROVER_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/drover
GOLANGCI_LINT ?= .ci/with conda golangci-lint=2.12.2 golangci-lint
WITH_PYTHON := .ci/with pip test/live/requirements.txt
WITH_PYTHON_SDKS := .ci/with pip examples/python/requirements.txt
WITH_NODE_SDK := .ci/with npm examples/node
WITH_AGENTS := .ci/with npm test/clients
WITH_DEPLOY_TOOLS := .ci/with conda kubernetes-helm=4.2.0 .ci/with conda docker-compose=5.5.1
WITH_LLAMA := .ci/with conda 'llama.cpp=9222=cpu*'

.PHONY: build run up dist test test-clients test-console test-deploy test-upgrade upgrade-fixtures test-live test-routing fuzz soak bench tools lint lint-go lint-lua lint-python lint-node help

build: ## Build bin/gateway, a static binary
	go build -o bin/gateway ./cmd/gateway

run: build ## Serve the providers whose keys are in the environment, or a demo
	bin/gateway serve

up: deploy/.env ## Start the gateway, Redis, PostgreSQL, Prometheus and Grafana (needs Docker)
	docker compose --file deploy/compose.yaml up --build --wait

deploy/.env:
	umask 077; mkdir -p $(@D); for name in GATEWAY_API_KEY GATEWAY_ADMIN_KEY REDIS_PASSWORD POSTGRES_PASSWORD GRAFANA_PASSWORD GRAFANA_SECRET_KEY; do \
	  echo "$$name=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; done > $@

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
dist: ## Build an archive for each of PLATFORMS in dist/, with checksums (needs zip)
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do name=drover-$(VERSION)-$$platform; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/ ./cmd/gateway; \
	  tar -cf - --exclude .env --exclude node_modules LICENSE README.md configs deploy docs examples | tar -xf - -C dist/$$name; \
	  case $$platform in windows-*) (cd dist && zip -qr $$name.zip $$name) ;; *) tar -czf dist/$$name.tar.gz -C dist $$name ;; esac; \
	  rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) drover-* > SHA256SUMS

# The race detector would make the router's training slow, and a count of allocations wrong.
# In test/ only the gateway gets it, since the providers' SDKs take minutes to compile with it.
# Those tests mostly wait, so more run at once than a small machine has cores.
test: ## Run the Go tests, with the race detector where there is a C compiler
	$(if $(RACE),CGO_ENABLED=1) $(GO_TEST) $(RACE) -skip '^TestTrainingRebuilds|^TestACostlySchemaGoesUnchecked' ./cmd/... ./internal/...
	$(GO_TEST) -count 1 -parallel 4 ./test/... ./internal/router/training ./internal/schema
	$(if $(RACE),DROVER_RACE=1 $(GO_TEST) -count 1 -run '$(RACED)' ./test)

test-clients: build ## Run real SDKs and coding agents against fake providers (needs python3, npm, unshare, ip)
	$(WITH_PYTHON_SDKS) $(WITH_NODE_SDK) $(WITH_AGENTS) $(GO_TEST) -tags clients -count 1 ./test/clients

test-console: ## Drive the console in a real browser (needs chromium)
	$(GO_TEST) -tags console -count 1 ./test/console

test-deploy: ## Check deploy/ and the Dockerfile (needs micromamba, Debian's prometheus, redis-server, and root for the image)
	$(WITH_DEPLOY_TOOLS) $(GO_TEST) -tags deploy -count 1 ./test/deploy

RELEASE := 550869a
bin/gateway-$(RELEASE):
	set -e; source=$$(mktemp -d); trap 'rm -r "$$source"' EXIT; \
	  git archive -o "$$source/tar" $(RELEASE); tar -xf "$$source/tar" -C "$$source"; \
	  go build -C "$$source" -o "$(CURDIR)/$@" ./cmd/gateway

test-upgrade: bin/gateway-$(RELEASE) ## Run the released gateway beside this one (needs git history, redis-server, PostgreSQL)
	$(GO_TEST) -tags upgrade -count 1 -run RollingUpgrade ./test/upgrade

upgrade-fixtures: bin/gateway-$(RELEASE) ## Have the released gateway write test/upgrade/testdata again
	go test -tags record -count 1 -run TestRecord ./test/upgrade

test-live: build ## Drive a real model through the gateway (needs micromamba, python3, redis-server)
	$(WITH_LLAMA) $(WITH_PYTHON) python test/live/main.py bin/gateway

test-routing: ## Hold the adaptive policy to its targets, on millions of recorded runs (needs the recordings)
	go test -tags routing -count 1 -v -run Targets ./internal/router/replay

FUZZ ?= 10000x
fuzz: ## Give each fuzz target FUZZ inputs, mutated from its seeds
	.ci/fuzz $(FUZZ)

SOAK ?= 10m
soak: ## Run three replicas under every fault for SOAK, then fill the queue and the memory, and add a noisy neighbour (needs Linux, redis-server, PostgreSQL)
	go test -tags soak -count 1 -timeout 0 -v ./test/soak -length $(SOAK)

BENCH ?= .
bench: build ## Measure CPU, latency and memory beside a bare proxy, nginx, TensorZero and LiteLLM (needs Linux, two cores, python3)
	go build -o bin/proxy ./test/bench/proxy
	go test -c -o bin/bench ./test/bench
	cd test/bench && ../../.ci/with pip requirements.txt taskset -c 0 ../../bin/bench -test.bench '$(BENCH)' -test.benchtime 1x $(BENCH_FLAGS)

tools: ## Install now what the linters and tests would install on first use
	$(WITH_PYTHON) $(WITH_PYTHON_SDKS) $(WITH_NODE_SDK) $(WITH_AGENTS) $(WITH_DEPLOY_TOOLS) $(WITH_LLAMA) true

lint: lint-go lint-lua lint-python lint-node ## Run every linter

lint-go: ## Run golangci-lint and go vet (needs micromamba, or GOLANGCI_LINT=your own)
	$(GOLANGCI_LINT) run --build-tags clients,console,deploy,record,routing,soak,upgrade ./...
	go vet -tags clients,console,deploy,record,routing,soak,upgrade ./...

lint-lua: ## Run luacheck on the Redis scripts
	luacheck --quiet internal/ratelimit/lua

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
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-17s %s\n", $$1, $$2 }' Makefile
