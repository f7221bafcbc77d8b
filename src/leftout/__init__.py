"""Variable importance with confidence intervals, from one masked neural network."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

import lazy_loader

__version__ = version("leftout")

# The public names stand in __init__.pyi. They are imported on first use, so that `leftout --help`
# and `leftout show` never wait for JAX.
_load, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    value = _load(name)
    import_module("leftout.data.reticulate").adapt_to_r()
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
