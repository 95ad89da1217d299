PREFIX ?= $(HOME)/.local

SHELL := /bin/bash
export PATH := $(shell scripts/need --bin):$(PATH)
# Without cgo the programs are static, and the client starts sooner. The linters and tests then share one build with them.
export CGO_ENABLED := 0
export THOLE_BIN := $(CURDIR)/bin
# Its entries hold full paths, so a cache that checkouts share reports one's findings in another.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint
# A Mac's own temporary folder lies behind a link, and its path is too long for a socket.
ifeq ($(shell uname),Darwin)
export TMPDIR := /private/tmp
endif

# Each suite that needs npm packages has a package.json of its own. Those of the benchmarks and pictures are left out.
SUITE_MODULES := $(patsubst %/package.json,%/node_modules/.installed,$(filter-out test/bench/% test/pictures/%,$(wildcard test/*/package.json)))
QUICK_PROGRAMS := gopls pyright-langserver setsid gh git git@2.45 git-crypt git-lfs node dbus-daemon direnv just task
TEST_PROGRAMS := $(QUICK_PROGRAMS) nvim hx tmux screen zsh fish code-server chromium less top ssh ssh-agent ssh-keygen sshd django-admin mise rails uv uvicorn

# These packages start an editor, an agent or a browser. All others are quick. The longest come first, so that none runs alone at the end.
SLOW_PACKAGES := $(addprefix thole/,test/agents test/vscode browser) \
	$(addprefix thole/test/,browser remote nvim chaos packages projects terminal vt boundary dashboard demo helix)
QUICK_PACKAGES = $(filter-out $(SLOW_PACKAGES),$(shell go list ./...))

.PHONY: build programs extension generate install dist demo pictures test check quick race lint bench fuzz clean

build: programs extension

programs:
	@scripts/need go
	go build -ldflags='-s -w' -o bin/ ./cmd/...

extension: node_modules/.installed
	npm run --silent package

generate:
	@scripts/need go
	go test ./test/generated -update

node_modules/.installed: package-lock.json
	@scripts/need node npm
	npm ci --ignore-scripts
	@touch $@

%/node_modules/.installed: %/package-lock.json
	@scripts/need node npm
	cd $* && npm ci
	@touch $@

install: build
	scripts/install "$(PREFIX)"

# PLATFORMS="linux_amd64 darwin_arm64" limits it to those.
dist: extension
	@scripts/need go
	scripts/dist dist $(PLATFORMS)

demo: programs
	@scripts/need git nvim tmux
	@go run ./test/demo "$(THOLE_BIN)"

# PICTURES=neovim limits it to that one.
pictures: build test/pictures/node_modules/.installed
	@scripts/need git nvim tmux code-server chromium
	go run ./test/pictures $(PICTURES)

test: lint check

# With RACE=1 the quick packages run under the race detector.
check: build $(SUITE_MODULES)
	@scripts/need $(TEST_PROGRAMS)
ifdef RACE
	$(MAKE) race PACKAGES='$(QUICK_PACKAGES)'
	go test -count=1 -timeout=18m $(SLOW_PACKAGES)
else
	go test -count=1 -timeout=18m ./...
endif

quick: programs node_modules/.installed test/servers/node_modules/.installed
	@scripts/need $(QUICK_PROGRAMS)
	@go test -count=1 $(QUICK_PACKAGES)

# The daemon is built with the detector too. It reports to its crash log, which fails the test.
race: build $(SUITE_MODULES)
	@scripts/need $(TEST_PROGRAMS)
	mkdir -p bin/race && cp bin/thole bin/thole.vsix bin/race/
	CGO_ENABLED=1 go build -race -o bin/race/ ./cmd/tholed
	CGO_ENABLED=1 THOLE_BIN=$(THOLE_BIN)/race go test -race -count=$(or $(COUNT),1) -timeout=0 $(or $(PACKAGES),./...)

# golangci-lint includes go vet, but sees only the files for this system.
lint: node_modules/.installed
	@scripts/need go golangci-lint actionlint nvim stylua selene lua-language-server
	GOOS=darwin go vet ./...
	golangci-lint run
	npm run --silent lint
	scripts/lint-lua
	actionlint

bench: build $(SUITE_MODULES) test/bench/node_modules/.installed
	@scripts/need $(TEST_PROGRAMS) $(if $(filter Linux,$(shell uname)),mkfs.xfs)
	go test -run='^$$' -bench='$(or $(BENCH),.)' -benchtime=1x -timeout=60m ./test/bench

fuzz:
	@scripts/need go
	scripts/fuzz $(or $(FUZZTIME),30s)

clean:
	rm -rf bin dist .cache
