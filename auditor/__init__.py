"""leak-auditor's Python API: `audit`, `collect` and `apply`. Each returns an `auditor.model.Run`."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from auditor.pipeline import apply, audit, collect

__all__ = ["apply", "audit", "collect"]


class _Api(ModuleType):
    """Loads the pipeline on first use, and keeps the package `auditor.collect` from taking the function's name."""

    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        from auditor import pipeline

        return getattr(pipeline, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Api
