"""Examine an LLM judge on known answers before anyone trusts it.

Each name is imported on first use, so that `import voirdire` and `--help` stay instant. The stub
beside this file lists them.
"""

import lazy_loader

from voirdire import version  # noqa: F401  (it notes the time, so it can't wait)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
