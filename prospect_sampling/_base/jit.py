"""The JIT decorators: the only place where numba's options are set."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.extending import overload_method

from .jit_cache import compute_cache_key, enable_cache

# No fastmath: every copy of a loop must round identically, or ties between equal rows break.
# No runtime (`_nrt`): kernels allocate nothing, so slices need no reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_njit: Any = numba.njit
_overload_method: Any = overload_method
_registered_method_names: set[str] = set()


def jit_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, at its first call, and cache it on disk."""
    # numba watches only the function's own file, but names its cache files after the function.
    # With the key in that name, a change to any callee, option or host constant recompiles.
    function.__qualname__ += f"_{compute_cache_key(function.__module__)}"
    dispatcher = _njit(**_OPTIONS)(function)
    if dispatcher is function:  # The JIT is disabled. Ignore inf and NaN, as compiled code does.
        return np.errstate(all="ignore")(function)
    enable_cache(dispatcher)
    return cast(F, dispatcher)


def jit_internal[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, _njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def jit_inline_llvm[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function, which LLVM inlines into each caller."""
    return cast(F, _njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def jit_inline_ir[F: Callable[..., Any]](function: F) -> F:
    """Inline a function before type inference. Without the runtime, only this can return a view."""
    return cast(F, _njit(inline="always", **_OPTIONS)(function))


def jit_method[F: Callable[..., Any]](method: F) -> F:
    """Let kernels call a method of a `NamedTuple`. It is resolved at compile time, and inlined.

    All methods of one name must have the same parameters. A kernel's module must import the
    classes that it is called with, so that they are part of its cache key.
    """
    name = method.__name__
    if name not in _registered_method_names:
        _registered_method_names.add(name)

        @functools.wraps(method)
        def find_implementation(self: Any, *arguments: Any) -> Any:
            return getattr(self.instance_class, name)

        options = {"forceinline": True, **_OPTIONS}
        _overload_method(numba.types.BaseNamedTuple, name, jit_options=options)(find_implementation)
    return method


def jit_kernel_copy[F: Callable[..., Any]](function: F, module_name: str) -> F:
    """Like `jit_kernel`, for a generic function that is compiled for the types of a module.

    The copy belongs to `module_name`, so that its cache key covers those types' methods.
    """
    original = cast(FunctionType, function)
    copy = FunctionType(original.__code__, original.__globals__)
    copy.__module__ = module_name
    return cast(F, jit_kernel(copy))
