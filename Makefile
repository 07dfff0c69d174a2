PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT  ?= $(shell git describe --always --dirty --abbrev=40 --exclude '*' 2>/dev/null)

# Only the race detector needs cgo. All else shares one set of flags, and so one
# compilation of the dependencies.
STATIC := CGO_ENABLED=0

DEV_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kguard-dev

LINT_VERSION := 2.12.2
LINT_PREFIX  := $(DEV_CACHE)/golangci-lint-$(LINT_VERSION)
LINT         := $(LINT_PREFIX)/bin/golangci-lint

RELEASER_VERSION := 2.11.2
RELEASER_PREFIX  := $(DEV_CACHE)/goreleaser-$(RELEASER_VERSION)
RELEASER         := $(RELEASER_PREFIX)/bin/goreleaser

# $(call provide,PROGRAM,PREFIX,PACKAGE=VERSION) installs a pinned tool, once.
provide = test -x '$(1)' || { \
	command -v micromamba >/dev/null || { echo 'micromamba is not on the PATH: make uses it to install $(3)' >&2; exit 1; }; \
	micromamba create --yes --quiet --prefix '$(2)' --override-channels -c conda-forge $(3); }

PEER_PACKAGE := sigs.k8s.io/aws-iam-authenticator/cmd/aws-iam-authenticator
PEER_VERSION := v0.7.20
PEER_DIR     := $(DEV_CACHE)/aws-iam-authenticator-$(PEER_VERSION)
PEER         := $(PEER_DIR)/aws-iam-authenticator

.PHONY: build install dist demo test race fuzz e2e e2e-packages bench lint tools lint-tool dist-tool

build:
	$(STATIC) go build -ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)' -o bin/kguard ./cmd/kguard

# zsh and sh leave the tilde of PREFIX=~/.local as it is.
BINDIR = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))/bin

# Under sudo, Go is often off the PATH, so `make && sudo make install` installs what was built.
install: $(if $(shell command -v go),build)
	install -d '$(DESTDIR)$(BINDIR)'
	install -m 0755 bin/kguard '$(DESTDIR)$(BINDIR)/kguard'

# The tag v1.2.3 gives 1.2.3. Any other commit gives a snapshot, such as 1.2.3+4.gabc1234,
# which dpkg and rpm sort after the tag before it.
DIST_VERSION ?= $(shell { git describe --tags --dirty --match 'v[0-9]*' 2>/dev/null || \
	echo "v0.0.0-$$(git rev-list --count HEAD)-g$$(git describe --always --dirty --exclude '*')"; } | \
	sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/(\+.*)-dirty$$/\1.dirty/; s/-dirty$$/+dirty/')

# --snapshot even on a tag: only then does GoReleaser need no remote, and publish nothing.
dist: build dist-tool
	DIST_VERSION='$(DIST_VERSION)' COMMIT='$(COMMIT)' \
		'$(RELEASER)' release --snapshot --clean --timeout 1h --config packaging/goreleaser.yaml

demo: build
	@$(STATIC) go run ./e2e/demo bin/kguard

test:
	$(STATIC) go test ./...

# These repeat one thread's work hundreds of times. The race detector would triple their time, and find nothing.
SERIAL := UnderFaults|GuardNativeThenUnguardMeansTheSame|GuardThenUnguardMeansTheSame|RemoveThenRestoreMeansTheSame|SwitchRefreshAndAddChangeNothingElse

# Of the scripts, these are the ones in which kguard does several things at once.
CONCURRENT := daemon|daemon_(all|files|guard|state|sweep|warning)|prune|prune_aws|proof|status|gate_recursive|token_cache

race:
	CGO_ENABLED=1 go test -race -timeout 20m -skip '$(SERIAL)|^TestScript$$' ./...
	CGO_ENABLED=1 go test -race -timeout 20m -run '^TestScript$$/^($(CONCURRENT))$$' ./cmd/kguard

# Go fuzzes one target at a time. What it finds goes to the package's testdata/fuzz, and is a test from then on.
FUZZ     ?= .
FUZZTIME ?= 1m

fuzz:
	@list=$$($(STATIC) go test -list '^Fuzz' ./...) || { echo "$$list"; exit 1; }; \
	targets=$$(echo "$$list" | awk '/^Fuzz/ && /$(FUZZ)/ { name[n++] = $$1 } /^ok/ { while (n) print $$2 ":" name[--n] }'); \
	test -n "$$targets" || { echo 'no fuzz target matches $(FUZZ)' >&2; exit 1; }; \
	for target in $$targets; do \
		echo "== $$target"; \
		$(STATIC) go test -run '^$$' -fuzz "^$${target#*:}\$$" -fuzztime '$(FUZZTIME)' "$${target%:*}" || failed="$$failed $$target"; \
	done; \
	test -z "$$failed" || { echo "failed:$$failed" >&2; exit 1; }

LAB := $(STATIC) go test -tags e2e -count=1 -timeout 45m ./e2e

# The two halves of the lab, of which the first need not wait for dist.
e2e:
	$(LAB) -skip '^TestPackage'

e2e-packages: dist
	$(LAB) -run '^TestPackage'

# make bench BENCH=PruneDryRun RUNS=9 picks benchmarks, as go test -bench does, and how many samples each takes.
# Those of BENCH=Token take more where their medians need it.
BENCH ?= .
RUNS  ?= 3

# The peer is built as a dependency of a scratch module, because go install refuses it.
bench: build
	@test -x '$(PEER)' || { \
		echo 'building aws-iam-authenticator $(PEER_VERSION), once: this takes minutes' >&2; \
		mkdir -p '$(PEER_DIR)' && cd '$(PEER_DIR)' && echo 'module peer' >go.mod && \
		go get $(PEER_PACKAGE)@$(PEER_VERSION) && $(STATIC) go build -ldflags '-s -w' -o '$(PEER)' $(PEER_PACKAGE); }
	KGUARD_E2E_BINARY='$(CURDIR)/bin/kguard' KGUARD_E2E_AUTHENTICATOR='$(PEER)' \
		$(STATIC) go test -tags e2e -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 0 ./e2e

lint: lint-tool
	$(STATIC) '$(LINT)' run ./...

# Every download but Go's modules. The lab gets its tools as it starts, even for no test.
tools: lint-tool dist-tool
	$(LAB) -run '^$$'

lint-tool:
	@$(call provide,$(LINT),$(LINT_PREFIX),golangci-lint=$(LINT_VERSION))

dist-tool:
	@$(call provide,$(RELEASER),$(RELEASER_PREFIX),goreleaser=$(RELEASER_VERSION))
