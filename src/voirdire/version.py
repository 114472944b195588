import time

__version__ = "0.1.0"

IMPORTED_AT = time.time_ns()
"""Files of the package that have changed since may not be the code that is running."""
