import os
import signal

from tests.support.browser import browser, page  # noqa: F401
from tests.support.fixtures import no_real_provider, server  # noqa: F401
from tests.support.packs import pack  # noqa: F401

# As the local/ route does; some tests import torch before it can.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# A shell starts background jobs with Ctrl-C ignored, which commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
