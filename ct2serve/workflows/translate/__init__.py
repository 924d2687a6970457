"""Translating files and folders.

`worklist` decides what goes where, with one item for each file and language, and `footprint`
refuses it if that would destroy a file. `item` translates one of them, `updating` gives one to
`workflows/update`, and `items` goes through them all. `run` loads the models for that, in this
process or in `workers`, while `calls` serves the Python API, which has its own. `cluster` does the
job on Ray, and `check` needs no model. `summary` and `result` say what the outcomes come to.
"""
