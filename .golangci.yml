version: "2"

run:
  tests: true
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - misspell
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point one way, as docs/development.md shows. Go itself forbids the cycles.
    depguard:
      rules:
        product:
          files: ["!$test", "!**/e2e/**", "!**/packaging/*/**"]
          deny:
            - {pkg: kguard/e2e, desc: stand-ins are for tests}
            - {pkg: k8s.io/client-go/kubernetes, desc: the typed clientset slows every start}
            - {pkg: text/template, desc: it makes the linker keep every method}
        internal:
          files: ["**/internal/**"]
          deny:
            - {pkg: kguard/plugin, desc: it is above internal}
            - {pkg: kguard/daemon, desc: it is above internal}
        plugin:
          files: ["**/plugin/*.go"]
          deny:
            - {pkg: kguard/daemon, desc: the plugin needs no daemon}
            - {pkg: kguard/internal/prune, desc: the plugin edits no kubeconfig}
        daemon:
          files: ["**/daemon/*.go"]
          deny:
            - {pkg: kguard/plugin, desc: the daemon issues no tokens}
        sources:
          files: ["**/internal/token/**", "**/internal/eks/**", "**/internal/kubeconfig/**", "**/internal/probe/**", "**/internal/terraform/**"]
          deny:
            - {pkg: kguard/internal/verdict, desc: sources know nothing of the rules}
            - {pkg: kguard/internal/store, desc: sources keep no records}
            - {pkg: kguard/config, desc: settings are passed in}
        rules:
          files: ["**/internal/verdict/**", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster, kguard/internal/refusal, kguard/internal/escape]
          deny:
            - {pkg: kguard/, desc: the rules ask through Evidence}
            - {pkg: os, desc: the rules do no I/O}
            - {pkg: net, desc: the rules do no I/O}
        bottom:
          files: ["**/config/*.go", "**/internal/cluster/**", "**/internal/process/**", "**/internal/escape/**", "**/internal/safefile/**", "!$test"]
          deny:
            - {pkg: kguard/, desc: it imports nothing of ours}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    # Printing and closing have no better answer to an error than to go on.
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
