"""Translating files and folders.

`worklist` decides what goes where, and `item` translates one of its files. `run` does the whole job
on this machine, with the models in this process or in `workers`, and `cluster` does it on Ray.
"""
