"""Reading items, and the bundled suites."""
