from tests.support.fixtures import no_real_provider, server  # noqa: F401
