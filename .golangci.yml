version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, revive, unconvert, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [thole]
