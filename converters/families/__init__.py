"""One module per kind of source. Each has `convert(job) -> Converted`."""
