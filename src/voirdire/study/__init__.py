"""A pre-registered comparison of BM25 retrieval with LoRA adapters on code-review corpora."""
