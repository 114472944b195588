"""Profiles and kinds: build the prompt, read the reply."""
