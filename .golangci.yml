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
    # What the product must not import. The order of our own packages is held by a test; see docs/development.md.
    depguard:
      rules:
        product:
          files: ["!$test", "!**/e2e/**", "!**/packaging/*/**"]
          deny:
            - {pkg: kguard/e2e, desc: stand-ins are for tests}
            - {pkg: k8s.io/client-go/kubernetes, desc: the typed clientset slows every start}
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
