"""Whole jobs, such as translating a folder or scoring a model, for the commands to call.

A workflow takes typed arguments, tells a listener how it is getting on, and returns data. It raises
a `UserError` for a user's mistake. Showing any of that is left to its caller.
"""
