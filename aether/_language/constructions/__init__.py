"""The families of features, a module for each type or group of types.

A module registers with `offers.derive` or `offers.on_fields`. All are loaded here, so none is listed.
"""

import importlib
import pkgutil


def load() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
