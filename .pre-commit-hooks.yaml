# A cycle spans files, so each hook runs once on the whole project, even for a commit that only deletes.
# `verbose` shows the warnings of a run that passes.
- id: importguard
  name: importguard
  description: Report circular imports, and which of them crash.
  entry: importguard check
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
- id: importguard-fix
  name: importguard fix
  description: Remove circular imports by moving annotation-only imports under TYPE_CHECKING.
  entry: importguard fix
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
