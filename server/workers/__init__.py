"""A server of several processes.

The main process holds the hub, and so the weights, the queues and every count. Its workers take
HTTP, the protocols and the text pipeline. Each has a private channel to it.

`pool`, `link` and `usage` run in the main process. `worker`, `remote_hub` and `remote_models` run
in each worker.
"""
