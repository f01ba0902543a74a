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
    - forbidigo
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
      - path: (^|/)internal/apply/
        text: MoveBase
  settings:
    forbidigo:
      forbid:
        - { pattern: \.MoveBase$, msg: only apply moves a base branch }
        - { pattern: ^(os\.StartProcess|syscall\.(Exec|ForkExec|StartProcess))$, msg: the product starts no process }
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
        one-database:
          files: ["!$test", "!**/internal/store/**"]
          deny:
            - { pkg: database/sql, desc: only store speaks SQL }
            - { pkg: github.com/jackc/pgx, desc: only store speaks SQL }
            - { pkg: modernc.org/sqlite, desc: only store speaks SQL }
            - { pkg: github.com/riverqueue, desc: only store speaks SQL }
        host-clients:
          files: ["!**/internal/providers/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: a host client stays in its adapter }
            - { pkg: github.com/xanzy/go-gitlab, desc: a host client stays in its adapter }
            - { pkg: github.com/microsoft/azure-devops-go-api, desc: a host client stays in its adapter }
            - { pkg: code.gitea.io/sdk, desc: a host client stays in its adapter }
        front-ends:
          files: ["**/internal/api/**", "**/internal/console/**", "**/internal/mcp/**", "**/internal/cli/**", "**/internal/client/**", "**/internal/actions/**", "!$test", "!**/*test/**"]
          deny:
            - { pkg: flightroom/internal/store, desc: front ends call operations }
            - { pkg: flightroom/internal/workcopy, desc: front ends call operations }
            - { pkg: flightroom/internal/remote, desc: front ends call operations }
        only-people-apply:
          files: ["**/internal/jobs/**", "**/internal/automation/**", "!$test"]
          deny:
            - { pkg: flightroom/internal/apply, desc: what asks for a change cannot land it }
        no-way-out:
          files: ["**/internal/agent/**", "**/internal/gate/**", "**/internal/pathguard/**", "**/internal/policy/**", "**/internal/change/**", "**/internal/limits/**", "**/internal/fault/**", "**/internal/risk/**", "**/internal/secrets/**", "**/internal/syntax/**", "**/internal/symbols/**", "**/internal/leftover/**", "**/internal/charset/**", "**/internal/patch/**", "**/internal/plain/**", "!$test"]
          list-mode: lax
          allow: [net/netip] # it only parses addresses
          deny:
            - { pkg: os, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: net, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: syscall, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/store, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/workcopy, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/remote, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/providers, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/org, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/vault, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/config, desc: the agent and the rules do no I/O and hold no credential }
            - { pkg: flightroom/internal/outbound, desc: the agent and the rules do no I/O and hold no credential }
