"""Pre-registered studies of retrieval against adapters."""
