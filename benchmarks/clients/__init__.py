"""One judge, written for each harness. Each is run in a pack's folder, and prints its accuracy."""
