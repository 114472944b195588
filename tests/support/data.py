"""Public data sets that aren't part of the project. Tests that need one skip without it."""

import os
from pathlib import Path

DATA = Path(os.environ.get("VOIRDIRE_DATA", Path(__file__).parents[3] / "shared" / "data"))
