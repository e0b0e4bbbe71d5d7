version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nilnesserr, revive, unconvert, usestdlibvars]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [suport, grup, modle]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
