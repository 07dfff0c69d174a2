PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Only the race detector needs cgo. All else shares one set of flags, and so one
# compilation of the dependencies.
STATIC := CGO_ENABLED=0
RACE    = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

DEV_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kguard-dev

LINT_VERSION := 2.12.2
LINT_PREFIX  := $(DEV_CACHE)/golangci-lint-$(LINT_VERSION)

PEER_PACKAGE := sigs.k8s.io/aws-iam-authenticator/cmd/aws-iam-authenticator
PEER_VERSION := v0.7.20
PEER_DIR     := $(DEV_CACHE)/aws-iam-authenticator-$(PEER_VERSION)
PEER         := $(PEER_DIR)/aws-iam-authenticator

.PHONY: build install demo test e2e bench lint

build:
	$(STATIC) go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/kguard ./cmd/kguard

# Under sudo, Go is often off the PATH, so `make && sudo make install` installs what was built.
install: $(if $(shell command -v go),build)
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 0755 bin/kguard '$(DESTDIR)$(PREFIX)/bin/kguard'

demo: build
	@$(STATIC) go run ./e2e/demo bin/kguard

test:
	$(if $(RACE),,@echo 'cgo is off or has no C compiler: testing without the race detector')
	go test $(RACE) ./...

e2e:
	$(STATIC) go test -tags e2e -count=1 -timeout 25m ./e2e

# make bench BENCH=PruneDryRun RUNS=9 picks benchmarks, as go test -bench does, and how many samples each takes.
# Those of BENCH=Token take more where their medians need it.
BENCH ?= .
RUNS  ?= 5

# The peer is built as a dependency of a scratch module, because go install refuses it.
bench: build
	@test -x '$(PEER)' || { \
		echo 'building aws-iam-authenticator $(PEER_VERSION), once: this takes minutes' >&2; \
		mkdir -p '$(PEER_DIR)' && cd '$(PEER_DIR)' && echo 'module peer' >go.mod && \
		go get $(PEER_PACKAGE)@$(PEER_VERSION) && $(STATIC) go build -ldflags '-s -w' -o '$(PEER)' $(PEER_PACKAGE); }
	KGUARD_E2E_BINARY='$(CURDIR)/bin/kguard' KGUARD_E2E_AUTHENTICATOR='$(PEER)' \
		$(STATIC) go test -tags e2e -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 0 ./e2e

lint:
	@test -x '$(LINT_PREFIX)/bin/golangci-lint' || { \
		command -v micromamba >/dev/null || { \
			echo 'micromamba is not on the PATH: make lint uses it to install golangci-lint $(LINT_VERSION)' >&2; exit 1; }; \
		micromamba create --yes --quiet --prefix '$(LINT_PREFIX)' --override-channels -c conda-forge golangci-lint=$(LINT_VERSION); }
	$(STATIC) '$(LINT_PREFIX)/bin/golangci-lint' run ./...
