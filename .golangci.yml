version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        opencv:
          files: ["!**/cmd/streamrec-cv/**"]
          deny:
            - pkg: gocv.io/x/gocv
              desc: only streamrec-cv links OpenCV; call it through internal/cv
        imports-point-one-way:
          files: ["**/config/*.go", "**/graph/*.go", "**/stream/*.go", "!$test"]
          deny:
            - pkg: github.com/streamrec/streamrec/sources
              desc: components register with graph, which knows none by name
            - pkg: github.com/streamrec/streamrec/stages
              desc: components register with graph, which knows none by name
            - pkg: github.com/streamrec/streamrec/sinks
              desc: components register with graph, which knows none by name
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests misspell on purpose, to get suggestions.
      - path: _test\.go
        linters: [misspell]
      # Their strings are short.
      - path: _test\.go
        text: "stringsbuilder:"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/streamrec/streamrec

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
