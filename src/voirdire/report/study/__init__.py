"""A study's steps and reading as blocks, and its plot."""
