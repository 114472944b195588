"""One module for each model protocol."""
