# goreleaser release --snapshot --clean
version: 2
project_name: flightroom

builds:
  - main: ./cmd/flightroom
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X flightroom/internal/domain/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]

checksum:
  name_template: checksums.txt

release:
  draft: true
