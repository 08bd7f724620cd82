"""A named tuple's arrays as bare pointers.

`frozen` does this for tuples whose types are declared. The QAP's numbers are int32 or float64 as
the instance needs, so here the types come from the values.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def pointers(typing: Any, state: Any) -> Any:
    """The same named tuple, with each array as a pointer to its first element."""
    kinds = [types.CPointer(k.dtype) if isinstance(k, types.Array) else k for k in state]
    result = types.BaseTuple.from_types(kinds, state.instance_class)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        members = [
            context.make_array(k)(context, builder, v).data if isinstance(k, types.Array) else v
            for v, k in zip(cgutils.unpack_tuple(builder, values[0]), state, strict=True)
        ]
        return context.make_tuple(builder, result, members)

    return result(state), emit
