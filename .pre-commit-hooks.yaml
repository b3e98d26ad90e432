# The files of a commit are one project, so each hook gets them in one process.
- id: rocm-migrate
  name: rocm-migrate
  description: Fail, and print the patch, if rocm-migrate would change these files.
  entry: rocm-migrate apply --check --dry-run
  language: python
  require_serial: true

- id: rocm-migrate-apply
  name: rocm-migrate apply
  description: Make the safe fixes in these files.
  entry: rocm-migrate apply --allow-dirty
  language: python
  require_serial: true

- id: rocm-migrate-scan
  name: rocm-migrate scan
  description: Fail if these files contain anything that does not work on ROCm.
  entry: rocm-migrate scan --fail-on mechanical
  language: python
  require_serial: true
