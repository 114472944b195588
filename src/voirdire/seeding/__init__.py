"""Turning good items into a suite with planted failures."""
