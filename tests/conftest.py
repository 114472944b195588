from tests.support.fixtures import no_real_provider, server  # noqa: F401
from tests.support.packs import pack  # noqa: F401
