version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, unparam, wastedassign]
  settings:
    errcheck:
      # Close reports loans that were never returned. An example that makes none has no use for that.
      exclude-functions: ["(*github.com/pixelbaton/baton.System).Close"]
    misspell:
      ignore-rules: [colour]
    # A package imports only from the layers before its own. See docs/architecture.md.
    depguard:
      rules:
        bindings:
          files: ["**/internal/{sys,h5file,outfile}/**", "!$test"]
          list-mode: lax
          allow: [github.com/pixelbaton/baton/internal/sys]
          deny: &baton [{pkg: github.com/pixelbaton/baton, desc: it is in a later layer or a sibling}]
        schema:
          files: ["**/internal/schema/**", "!$test"]
          list-mode: lax
          deny: *baton
        kernels:
          files: ["${base-path}/kernels/**", "**/internal/pick/**", "!$test"]
          list-mode: lax
          allow: [github.com/pixelbaton/baton/kernels, github.com/pixelbaton/baton/internal/isa]
          deny: *baton
        messages:
          files: ["${base-path}/messages/**", "!$test"]
          list-mode: lax
          allow: [github.com/pixelbaton/baton/kernels$]
          deny: *baton
        cachemgr:
          files: ["${base-path}/cachemgr/**", "**/internal/shape/**", "!$test"]
          list-mode: lax
          allow: [github.com/pixelbaton/baton/messages]
          deny: *baton
        devices:
          files: ["${base-path}/devices/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/pixelbaton/baton/internal/sys
            - github.com/pixelbaton/baton/kernels$
            - github.com/pixelbaton/baton/messages
            - github.com/pixelbaton/baton/devices
          deny: *baton
        formats:
          files: ["${base-path}/formats/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/pixelbaton/baton/internal/sys
            - github.com/pixelbaton/baton/kernels
            - github.com/pixelbaton/baton/messages
            - github.com/pixelbaton/baton/internal/h5file
            - github.com/pixelbaton/baton/internal/ifd
            - github.com/pixelbaton/baton/internal/isa
            - github.com/pixelbaton/baton/internal/natural
            - github.com/pixelbaton/baton/internal/outfile
            - github.com/pixelbaton/baton/internal/pause
            - github.com/pixelbaton/baton/formats
          deny: *baton
        modules:
          files: ["${base-path}/modules/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/pixelbaton/baton/kernels
            - github.com/pixelbaton/baton/messages
            - github.com/pixelbaton/baton/formats
            - github.com/pixelbaton/baton/internal/isa
            - github.com/pixelbaton/baton/internal/pick
            - github.com/pixelbaton/baton/internal/schema
            - github.com/pixelbaton/baton/internal/shape
            - github.com/pixelbaton/baton/internal/sys/lensfun
            - github.com/pixelbaton/baton/modules
          deny: *baton
        actors:
          files: ["${base-path}/actors/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/pixelbaton/baton/kernels$
            - github.com/pixelbaton/baton/messages
            - github.com/pixelbaton/baton/cachemgr
            - github.com/pixelbaton/baton/devices$
            - github.com/pixelbaton/baton/modules$
            - github.com/pixelbaton/baton/internal/protocol
            - github.com/pixelbaton/baton/internal/shape
            - github.com/pixelbaton/baton/actors
          deny: *baton
        baton:
          files: ["${base-path}/*.go", "**/internal/{client,dispatch,gather,trace}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/pixelbaton/baton/sim, desc: it is in a later layer}
            - {pkg: github.com/pixelbaton/baton/workers, desc: it is in a later layer}
            - {pkg: github.com/pixelbaton/baton/sinks, desc: it is in a later layer}
            - {pkg: github.com/pixelbaton/baton/modules/detector, desc: the engine knows no pipeline}
            - {pkg: github.com/pixelbaton/baton/modules/photo, desc: the engine knows no pipeline}
        siblings:
          files: ["${base-path}/workers/**", "${base-path}/sim/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/pixelbaton/baton/moduletest, desc: it is in a later layer}
        sinks:
          files: ["${base-path}/sinks/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/pixelbaton/baton$
            - github.com/pixelbaton/baton/internal/h5file
            - github.com/pixelbaton/baton/internal/outfile
            - github.com/pixelbaton/baton/internal/printable
            - github.com/pixelbaton/baton/internal/schema
            - github.com/pixelbaton/baton/internal/sys/hdf5
            - github.com/pixelbaton/baton/kernels
            - github.com/pixelbaton/baton/messages
            - github.com/pixelbaton/baton/formats
            - github.com/pixelbaton/baton/modules$
            - github.com/pixelbaton/baton/sinks/internal
          deny: [{pkg: github.com/pixelbaton/baton/, desc: a sink knows no module and no later layer}]
        product:
          files: ["!**/internal/testkit/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/pixelbaton/baton/internal/testkit, desc: it is for tests alone}]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
