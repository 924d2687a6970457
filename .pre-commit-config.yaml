# The hook calls the project's own checks, so it uses the same releases of them as CI does.
repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
