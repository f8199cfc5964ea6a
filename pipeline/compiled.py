"""Compiles loops over pixels with numba. The web process must not import this."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic


class _Cache(FunctionCache):
    """numba's cache on disk, which loads machine code without setting up the compiler first.

    That setup takes 0.4 s in each process, and numba does it anyway when it has to compile.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` for a function that is compiled once, and that threads can run side by side."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a compiled loop, `prefetch(array, index)` starts to fetch an item of a contiguous 1D
    array into the processor's cache. It changes no value.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, integer = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        item = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(fetch, [item, integer(0), integer(3), integer(1)])  # to read, keep near, data

    return numba.void(array, index), generate
