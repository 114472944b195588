"""Examine an LLM judge on known answers before anyone trusts it."""
