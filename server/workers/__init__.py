"""A server of several processes.

The main process holds the hub, and so the weights, the queues and every count. The workers handle
HTTP, the protocols and the text pipeline. Each has a private channel to the main process.

`pool`, `link` and `usage` run in the main process. `worker` and `remote_hub` run in each worker.
`transfer` has a side in both.
"""
