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
    misspell:
      ignore-rules: [noteable] # as GitLab spells it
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
          files: ["!$test", "!**/internal/testkit/**"]
          deny:
            - { pkg: os/exec, desc: the product starts no process }
            - { pkg: net/http/cgi, desc: the product starts no process }
        one-git:
          files: ["!**/internal/workcopy/**", "!**/internal/frontend/checkout/**"]
          deny:
            - { pkg: github.com/go-git, desc: only workcopy speaks git }
        checkout-only-reads:
          files: ["**/internal/frontend/checkout/**", "!$test"]
          list-mode: lax
          allow: [github.com/go-git/go-git/v5/plumbing/format/config$, flightroom/internal/limits]
          deny:
            - { pkg: github.com/go-git, desc: checkout takes only the parser for git's settings }
            - { pkg: net, desc: checkout calls no host }
            - { pkg: flightroom/, desc: checkout knows nothing of the product }
        one-database:
          files: ["!$test", "!**/internal/store/**", "!**/internal/testkit/storetest/**"]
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
          files: ["**/internal/frontend/**", "**/internal/assistant/actions/**", "!$test"]
          deny:
            - { pkg: flightroom/internal/store, desc: front ends call operations }
            - { pkg: flightroom/internal/workcopy, desc: front ends call operations }
            - { pkg: flightroom/internal/hostrepo, desc: front ends call operations }
            - { pkg: flightroom/internal/server, desc: front ends call operations }
        operations:
          files: ["**/internal/jobs/**", "**/internal/apply/**", "**/internal/accounts/**", "**/internal/watch/**", "**/internal/notify/**", "!$test"]
          deny:
            - { pkg: flightroom/internal/frontend, desc: an operation does not know who calls it }
            - { pkg: flightroom/internal/server, desc: an operation does not know who calls it }
            - { pkg: flightroom/internal/assistant, desc: an operation does not know who calls it }
        only-people-apply:
          # A campaign's bulk actions are a person's presses.
          files: ["**/internal/jobs/**", "**/internal/watch/**", "**/internal/notify/**", "!**/internal/jobs/campaign/**", "!$test"]
          deny:
            - { pkg: flightroom/internal/apply, desc: what runs with nobody pressing cannot land a change }
        shared-by-operations:
          files: ["**/internal/access/**", "**/internal/spend/**", "**/internal/hostrepo/**", "**/internal/health/**", "!$test"]
          deny:
            - { pkg: flightroom/internal/frontend, desc: it lies on a higher floor }
            - { pkg: flightroom/internal/server, desc: it lies on a higher floor }
            - { pkg: flightroom/internal/assistant, desc: it lies on a higher floor }
            - { pkg: flightroom/internal/jobs, desc: it lies on a higher floor }
            - { pkg: flightroom/internal/apply, desc: it lies on a higher floor }
            - { pkg: flightroom/internal/accounts, desc: it lies on a higher floor }
        no-way-out:
          files: ["**/internal/agent/**", "**/internal/gate/**", "**/internal/pathguard/**", "**/internal/domain/**", "**/internal/limits/**", "!$test"]
          list-mode: lax
          allow: [net/netip, net/mail, net/url] # they only parse addresses
          deny:
            - { pkg: os, desc: the agent and the rules do no I/O }
            - { pkg: net, desc: the agent and the rules do no I/O }
            - { pkg: syscall, desc: the agent and the rules do no I/O }
        no-credential:
          files: ["**/internal/agent/**", "**/internal/gate/**", "**/internal/pathguard/**", "!$test"]
          list-mode: lax
          allow:
            - flightroom/internal/gate
            - flightroom/internal/pathguard
            - flightroom/internal/limits
            - flightroom/internal/llm$
            - flightroom/internal/domain/change
            - flightroom/internal/domain/charset
            - flightroom/internal/domain/fault
            - flightroom/internal/domain/patch
            - flightroom/internal/domain/policy
            - flightroom/internal/domain/safetext
            - flightroom/internal/domain/secrets
          deny:
            - { pkg: flightroom/, desc: the agent and the gate hold no credential and reach no host }
        adapters:
          files: ["**/internal/workcopy/**", "**/internal/providers/**", "**/internal/llm/**", "**/internal/store/**", "**/internal/outbound/**", "**/internal/memory/**", "!$test"]
          list-mode: lax
          allow:
            - flightroom/internal/workcopy
            - flightroom/internal/providers
            - flightroom/internal/llm
            - flightroom/internal/store
            - flightroom/internal/outbound
            - flightroom/internal/memory
            - flightroom/internal/domain
            - flightroom/internal/limits
          deny:
            - { pkg: flightroom/, desc: it lies on a higher floor }
        values:
          files: ["**/internal/domain/**", "**/internal/limits/**", "!$test"]
          list-mode: lax
          allow: [flightroom/internal/domain, flightroom/internal/limits]
          deny:
            - { pkg: flightroom/, desc: values import nothing above them }
