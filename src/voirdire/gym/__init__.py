"""Tuning scoring prompts against expected ranges."""
