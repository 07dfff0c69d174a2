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
    # Imports point one way, as docs/development.md shows. Each package has a rule that lists those of ours that it may have.
    depguard:
      rules:
        product:
          files: ["!$test", "!**/e2e/**", "!**/packaging/*/**"]
          deny:
            - {pkg: kguard/e2e, desc: stand-ins are for tests}
            - {pkg: k8s.io/client-go/kubernetes, desc: the typed clientset slows every start}
            - {pkg: text/template, desc: it makes the linker keep every method}
        cmd-kguard:
          files: ["**/cmd/kguard/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cli$]
          deny: &ours [{pkg: kguard/, desc: it is not among the imports of this package}]
        cli:
          files: ["**/internal/cli/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/daemon$, kguard/docs$, kguard/internal/check$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/evidence$, kguard/internal/gate$, kguard/internal/guard$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/process$, kguard/internal/prune$, kguard/internal/refusal$, kguard/internal/remedy$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/service$, kguard/internal/status$, kguard/internal/kubeconfig/overlay$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/terraform/eval$, kguard/internal/verdict$, kguard/packaging$, kguard/plugin$]
          deny: *ours
        plugin:
          files: ["**/plugin/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/evidence$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/process$, kguard/internal/refusal$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/token$, kguard/internal/verdict$]
          deny: *ours
        daemon:
          files: ["**/daemon/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/evidence$, kguard/internal/guard$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/process$, kguard/internal/prune$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/kubeconfig/overlay$, kguard/internal/store$, kguard/internal/terraform$, kguard/internal/verdict$]
          deny: *ours
        gate:
          files: ["**/internal/gate/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/cache$, kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/evidence$, kguard/internal/kubeconfig$, kguard/internal/process$, kguard/internal/refusal$, kguard/internal/remedy$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/kubeconfig/overlay$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/terraform/eval$, kguard/internal/verdict$]
          deny: *ours
        check:
          files: ["**/internal/check/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/evidence$, kguard/internal/kubeconfig$, kguard/internal/refusal$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/status$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/terraform/eval$, kguard/internal/token$, kguard/internal/verdict$]
          deny: *ours
        status:
          files: ["**/internal/status/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/cluster$, kguard/internal/eks$, kguard/internal/evidence$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/process$, kguard/internal/refusal$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/verdict$]
          deny: *ours
        remedy:
          files: ["**/internal/remedy/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/cluster$, kguard/internal/evidence$, kguard/internal/guard$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/kubeconfig/overlay$, kguard/internal/store$, kguard/internal/terraform$, kguard/internal/token$, kguard/internal/verdict$]
          deny: *ours
        prune:
          files: ["**/internal/prune/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/eks$, kguard/internal/guard$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/safefile$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$]
          deny: *ours
        service:
          files: ["**/internal/service/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/escape$, kguard/internal/process$, kguard/internal/safefile$, kguard/packaging$]
          deny: *ours
        packaging:
          files: ["**/packaging/*.go", "!$test"]
          list-mode: lax
          deny: *ours
        evidence:
          files: ["**/internal/evidence/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/config$, kguard/internal/cache$, kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/eks$, kguard/internal/escape$, kguard/internal/kubeconfig$, kguard/internal/probe$, kguard/internal/process$, kguard/internal/refusal$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/store$, kguard/internal/terminal$, kguard/internal/terraform$, kguard/internal/token$, kguard/internal/verdict$]
          deny: *ours
        verdict:
          files: ["**/internal/verdict/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/refusal$, kguard/internal/route$]
          deny: &pure [{pkg: kguard/, desc: it asks through an interface}, {pkg: os, desc: it does no I/O}, {pkg: net, desc: it does no I/O}]
        store:
          files: ["**/internal/store/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$, kguard/internal/kubeconfig$, kguard/internal/refusal$, kguard/internal/safefile$, kguard/internal/terraform$]
          deny: *ours
        guard:
          files: ["**/internal/guard/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/kubeconfig$, kguard/internal/safefile$, kguard/internal/token$]
          deny: *ours
        overlay:
          files: ["**/internal/kubeconfig/overlay/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cache$, kguard/internal/cluster$, kguard/internal/guard$, kguard/internal/kubeconfig$, kguard/internal/process$, kguard/internal/prune$, kguard/internal/safefile$, kguard/internal/store$]
          deny: *ours
        kubeconfig:
          files: ["**/internal/kubeconfig/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cache$, kguard/internal/cluster$, kguard/internal/process$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/token$, kguard/internal/yamledit$]
          deny: *ours
        terraform:
          files: ["**/internal/terraform/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cache$, kguard/internal/caller$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/process$, kguard/internal/route$, kguard/internal/safefile$, kguard/internal/terraform/eval$, kguard/internal/token$]
          deny: *ours
        terraform-eval:
          files: ["**/internal/terraform/eval/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/safefile$]
          deny: *ours
        caller:
          files: ["**/internal/caller/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/process$, kguard/internal/safefile$]
          deny: *ours
        probe:
          files: ["**/internal/probe/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$, kguard/internal/route$, kguard/internal/token$]
          deny: *ours
        route:
          files: ["**/internal/route/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$]
          deny: *pure
        token:
          files: ["**/internal/token/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cache$, kguard/internal/eks$, kguard/internal/process$, kguard/internal/safefile$]
          deny: *ours
        eks:
          files: ["**/internal/eks/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cache$, kguard/internal/cluster$, kguard/internal/escape$, kguard/internal/process$, kguard/internal/safefile$]
          deny: *ours
        config:
          files: ["**/config/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/safefile$, kguard/internal/terraform$, kguard/internal/yamledit$]
          deny: *ours
        yamledit:
          files: ["**/internal/yamledit/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/safefile$]
          deny: *ours
        cache:
          files: ["**/internal/cache/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/safefile$]
          deny: *ours
        safefile:
          files: ["**/internal/safefile/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/process$]
          deny: *ours
        terminal:
          files: ["**/internal/terminal/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/escape$, kguard/internal/process$, kguard/internal/refusal$]
          deny: *ours
        refusal:
          files: ["**/internal/refusal/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/internal/cluster$, kguard/internal/escape$]
          deny: *pure
        cluster:
          files: ["**/internal/cluster/*.go", "!$test"]
          list-mode: lax
          deny: *ours
        process:
          files: ["**/internal/process/*.go", "!$test"]
          list-mode: lax
          deny: *ours
        docs:
          files: ["**/docs/*.go", "!$test"]
          list-mode: lax
          deny: *ours
        escape:
          files: ["**/internal/escape/*.go", "!$test"]
          list-mode: lax
          deny: *ours
        packaging-extras:
          files: ["**/packaging/extras/*.go", "!$test"]
          list-mode: lax
          allow: [kguard/packaging$]
          deny: *ours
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
