version: "2"

run:
  timeout: 10m

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [flightroom]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      # Tests hold made-up keys and write files that anyone may read.
      - path: _test\.go
        linters: [gosec]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      # Integer conversions and taint tracking flag nearly every offset and every outgoing call.
      excludes: [G115, G117, G602, G702, G703, G704, G705, G706]
    # These rules are the architecture; docs/architecture.md gives the reasons.
    depguard:
      rules:
        no-processes:
          files: ["!$test", "!**/internal/*test/**", "!**/internal/**/*test/**", "!**/internal/realpart/**"]
          deny:
            - { pkg: os/exec, desc: the product starts no process }
            - { pkg: net/http/cgi, desc: the product starts no process }
        one-git:
          files: ["!**/internal/workcopy/**"]
          deny:
            - { pkg: github.com/go-git, desc: only workcopy speaks git }
