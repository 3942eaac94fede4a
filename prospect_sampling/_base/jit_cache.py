"""numba's on-disk cache, with a complete key, and with failures that only cost a compilation."""

import functools
import hashlib
import importlib.util
import re
import sys
from contextlib import suppress
from typing import Any

from .host import REGISTER_BITS, TARGET_FEATURES

_RELATIVE_IMPORT = re.compile(rb"^from (\.[\w.]*) import", re.MULTILINE)

#: The kernels whose compiled code this process could not save.
UNCACHED_KERNELS: set[str] = set()


@functools.cache
def _read_source(module_name: str) -> bytes:
    """Read a module's source through its loader, which also serves zip archives."""
    module: Any = sys.modules[module_name]
    return module.__spec__.loader.get_data(module.__file__)


@functools.cache
def find_dependencies(module_name: str) -> frozenset[str]:
    """Return a module's name and those of all modules of this package that it imports from."""
    package = sys.modules[module_name].__package__
    names = {module_name}
    for relative_name in _RELATIVE_IMPORT.findall(_read_source(module_name)):
        names |= find_dependencies(importlib.util.resolve_name(relative_name.decode(), package))
    return frozenset(names)


@functools.cache
def compute_cache_key(module_name: str) -> str:
    """Hash everything that numba freezes into the kernels of a module: sources and host."""
    digest = hashlib.sha256(repr((REGISTER_BITS, sorted(TARGET_FEATURES))).encode())
    for name in sorted(find_dependencies(module_name)):
        digest.update(_read_source(name))
    return digest.hexdigest()[:12]


class _TolerantCache:
    """A proxy for numba's cache of one kernel that treats any failure as a miss."""

    def __init__(self, cache: Any, kernel_name: str) -> None:
        self._cache = cache
        self._kernel_name = kernel_name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            # The public method first initializes the compiler, which takes a third of a short
            # script's time. Code that does not use numba's runtime needs none of that.
            compiled = self._cache._load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self._cache.flush()
            return None
        # Two processes that save at the same time can store different signatures under one name.
        if compiled is not None and compiled.signature.args != tuple(signature):
            return None
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._cache.save_overload(signature, compiled)
        except Exception:  # The disk is full, or the index is damaged and read-only.
            UNCACHED_KERNELS.add(self._kernel_name)


def enable_cache(dispatcher: Any) -> None:
    """Do what ``cache=True`` does, and add `_TolerantCache` if numba's private names exist."""
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # No cache directory is writable.
        UNCACHED_KERNELS.add(dispatcher.__name__)
        return
    cache = getattr(dispatcher, "_cache", None)
    if all(hasattr(cache, name) for name in ("_load_overload", "save_overload", "flush")):
        dispatcher._cache = _TolerantCache(cache, dispatcher.__name__)
