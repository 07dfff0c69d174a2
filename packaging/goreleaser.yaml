# The recipe of `make dist`, which builds bin/kguard and sets DIST_VERSION and COMMIT first.
version: 2
project_name: kguard

snapshot:
  version_template: "{{ .Env.DIST_VERSION }}"

before:
  hooks:
    - env CGO_ENABLED=0 go run ./packaging/extras bin/kguard bin/extras

# No compiler flags of its own, so that the build for this machine comes from
# the cache that every other target fills.
builds:
  - main: ./cmd/kguard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X main.version={{ .Version }} -X main.commit={{ .Env.COMMIT }}"]

archives:
  - formats: [tar.gz]
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - {src: README.md, info: &text {owner: root, group: root, mode: 0644}}
      - {src: "docs/*.{md,svg}", dst: docs, info: *text}
      - {src: bin/extras/kguard.1, strip_parent: true, info: *text}
      - {src: bin/extras/completions/*, dst: completions, info: *text}

nfpms:
  - formats: [deb, rpm]
    maintainer: kguard
    section: admin
    description: |-
      Stop Terraform from touching the wrong Kubernetes cluster
      kguard stands in front of a kubeconfig's token commands, and refuses a token
      for any cluster that the Terraform run does not intend.
    rpm:
      buildhost: localhost
    scripts:
      postremove: packaging/postremove.sh
    contents:
      - {src: bin/extras/kguard.service, dst: /usr/lib/systemd/user/kguard.service, file_info: *text}
      - {src: bin/extras/kguard.1, dst: /usr/share/man/man1/kguard.1, file_info: *text}
      - {src: bin/extras/completions/kguard.bash, dst: /usr/share/bash-completion/completions/kguard, file_info: *text}
      - {src: bin/extras/completions/kguard.fish, dst: /usr/share/fish/vendor_completions.d/kguard.fish, file_info: *text}
      - {src: bin/extras/completions/kguard.zsh, dst: /usr/share/zsh/vendor-completions/_kguard, file_info: *text, packager: deb}
      - {src: bin/extras/completions/kguard.zsh, dst: /usr/share/zsh/site-functions/_kguard, file_info: *text, packager: rpm}
      - {src: README.md, dst: /usr/share/doc/kguard/README.md, file_info: *text}
      - {src: "docs/*.{md,svg}", dst: /usr/share/doc/kguard/docs, file_info: *text}
      # rpm removes only the directories that a package owns.
      - {dst: /usr/share/doc/kguard, type: dir, packager: rpm}
      - {dst: /usr/share/doc/kguard/docs, type: dir, packager: rpm}

checksum:
  name_template: checksums.txt

# A template: whoever hosts the archives fills in the two placeholders.
brews:
  - skip_upload: true
    repository: {owner: kguard, name: kguard} # required, and never used
    homepage: REPLACE_WITH_HOMEPAGE
    url_template: "REPLACE_WITH_DOWNLOAD_URL/{{ .ArtifactName }}"
    description: Stop Terraform from touching the wrong Kubernetes cluster
    install: |
      bin.install "kguard"
      man1.install "kguard.1"
      bash_completion.install "completions/kguard.bash" => "kguard"
      zsh_completion.install "completions/kguard.zsh" => "_kguard"
      fish_completion.install "completions/kguard.fish"
      doc.install "README.md", "docs"
    service: |
      run [opt_bin/"kguard", "daemon"]
      keep_alive successful_exit: false
      restart_delay 60
      environment_variables PATH: std_service_path_env
      log_path var/"log/kguard.log"
      error_log_path var/"log/kguard.log"
    caveats: |
      Run "kguard uninstall" before you remove kguard, or your kubeconfig will still call it.
      The way back without kguard is in #{opt_prefix}/share/doc/kguard/docs/install.md
    test: |
      assert_match "kguard #{version}", shell_output("#{bin}/kguard version")

changelog:
  disable: true

release:
  disable: true
