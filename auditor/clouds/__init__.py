"""The registry. Each package here exports a `CLOUD`, and imports its SDK only when it connects."""

import importlib
import pkgutil
from typing import Any

from auditor.clouds.base import Cloud

_BUILT_IN = tuple(sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg))
_registered: dict[str, Cloud[Any]] = {}


def register(cloud: Cloud[Any]) -> None:
    """Add a cloud that is defined outside this package."""
    _registered[cloud.name] = cloud


def cloud_names() -> tuple[str, ...]:
    return tuple(dict.fromkeys([*_BUILT_IN, *_registered]))


def get_cloud(name: str) -> Cloud[Any]:
    if name not in _registered:
        register(importlib.import_module(f"{__name__}.{name}").CLOUD)
    return _registered[name]


def all_clouds() -> tuple[Cloud[Any], ...]:
    return tuple(get_cloud(name) for name in cloud_names())
