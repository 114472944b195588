"""The gym's results as blocks."""
