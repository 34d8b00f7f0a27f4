# pre-commit's `language: rust` cannot install one member of a workspace, so a script builds it.
- id: drift-check
  name: drift-check
  description: Proves that a tool catalog and the Rust code that dispatches its tools agree.
  language: script
  entry: drift-check/hooks/from-source
  files: '\.(rs|json)$|(^|/)Cargo\.toml$'
  pass_filenames: false
