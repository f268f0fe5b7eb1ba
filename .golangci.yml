version: "2"

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Text for a person, with nowhere left to report a failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cmd, then servers, engine and shell, then client,
      # then internal/wire, then proto. Tests may start whole clusters.
      rules:
        proto:
          files: ["${base-path}/proto/**"]
          deny:
            - {pkg: gofs/internal, desc: proto is the bottom layer}
            - {pkg: gofs/client, desc: proto is the bottom layer}
        wire:
          files: ["${base-path}/internal/wire/**", "!$test"]
          deny:
            - {pkg: gofs/client, desc: the client builds on the wire packages}
            - {pkg: gofs/mapreduce, desc: jobs build on the wire packages}
        no-servers:
          files:
            - "${base-path}/client/**"
            - "${base-path}/mapreduce/**"
            - "${base-path}/internal/wire/**"
            - "${base-path}/internal/shell/**"
            - "${base-path}/internal/engine/**"
            - "!$test"
          deny:
            - {pkg: gofs/namenode, desc: only cmd wires servers in}
            - {pkg: gofs/datanode, desc: only cmd wires servers in}
            - {pkg: gofs/internal/localcluster, desc: only cmd starts clusters}
        namenode:
          files: ["${base-path}/namenode/**", "!$test"]
          deny:
            - {pkg: gofs/datanode, desc: the servers meet only on the wire}
            - {pkg: gofs/internal/engine, desc: the namenode knows nothing of jobs}
            - {pkg: gofs/mapreduce, desc: the namenode knows nothing of jobs}
        datanode:
          files: ["${base-path}/datanode/**", "!$test"]
          deny:
            - {pkg: gofs/namenode, desc: the servers meet only on the wire}
            - {pkg: gofs/internal/engine, desc: the datanode knows nothing of jobs}
            - {pkg: gofs/mapreduce, desc: the datanode knows nothing of jobs}
        raft:
          files: ["$all", "!${base-path}/namenode/metastore/**"]
          deny:
            - {pkg: github.com/hashicorp/raft, desc: raft stays inside namenode/metastore}
        state-machine:
          files: ["${base-path}/namenode/namespace/**", "!$test"]
          deny:
            - {pkg: os, desc: the state machine does no I/O}
            - {pkg: net, desc: the state machine does no I/O}
            - {pkg: math/rand, desc: random choices travel in the command}
            - {pkg: crypto/rand, desc: random choices travel in the command}
        test-only:
          files: ["$all", "!$test", "!${base-path}/bench/**", "!${base-path}/e2e/**", "!${base-path}/internal/testcluster/**"]
          deny:
            - {pkg: gofs/internal/testcluster, desc: it is for tests}
            - {pkg: gofs/internal/vfs/crashfs, desc: it is for tests}
            - {pkg: gofs/internal/peers, desc: it is for tests and benchmarks}
            - {pkg: github.com/colinmarc/hdfs, desc: it is the independent client of tests and benchmarks}
  exclusions:
    generated: strict

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  build-tags: [interop]
  relative-path-mode: gomod
