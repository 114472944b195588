"""Making calls: concurrency, retries, the budget and the ledger."""
