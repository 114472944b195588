import os

from tests.support.browser import browser, page  # noqa: F401
from tests.support.fixtures import no_real_provider, server  # noqa: F401
from tests.support.packs import pack  # noqa: F401

# As the local/ route does; some tests import torch before it can.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
