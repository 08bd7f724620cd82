"""A nest of named tuples, handed to kernels as one pointer.

numba passes a tuple as all its members, which for a colony is a hundred arguments to every call.
`Frozen` writes the members into a table of 64-bit words instead, and in a kernel `thaw` gives that
table the tuple's attributes. An array becomes a bare pointer, and so is read as flat.
"""

import functools
import operator
import struct
import typing
from collections.abc import Iterator
from typing import Annotated, Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)
from numba.np.numpy_support import as_dtype

_WORD = ir.IntType(64)


class Frozen:
    """The table for a nest. It keeps the nest's arrays alive."""

    def __init__(self, nest: tuple[Any, ...], earlier: "Frozen | None" = None) -> None:
        """An `earlier` table of the same class spares the work for arrays that it shares."""
        form, dtypes = _form(type(nest))
        self._members: list[Any] = _members(nest)
        self._values: list[Any] = self._members.copy()
        for place, dtype in dtypes.items():
            member = self._members[place]
            if earlier and earlier._members[place] is member:
                self._values[place] = earlier._values[place]
                continue
            array = member.base if dtype.names else member
            assert array.dtype == dtype and array.flags.c_contiguous
            self._values[place] = array.ctypes.data
        self.words = np.frombuffer(struct.pack(form, *self._values), np.int64)


def _members(nest: tuple[Any, ...]) -> list[Any]:
    members: list[Any] = []
    for member in nest:
        members += _members(member) if isinstance(member, tuple) else (member,)
    return members


@functools.cache
def _form(nest: type) -> tuple[str, dict[int, np.dtype[Any]]]:
    """A nest's format for `struct`, and the dtype at each place that points to an array."""
    kinds = list(_numba_type(nest).leaves())
    dtypes = {
        place: as_dtype(kind.dtype if isinstance(kind, types.CPointer) else kind)
        for place, kind in enumerate(kinds)
        if isinstance(kind, types.CPointer | types.Record)
    }
    return "".join("d" if kind == types.float64 else "q" for kind in kinds), dtypes


class _NestType(types.Type):
    """A pointer to `count` nests in a row."""

    def __init__(self, nest: type, count: int = 1) -> None:
        self.nest, self.size = nest, 0
        self.count: int = count
        self.members: dict[str, tuple[int, Any]] = {}
        for name, hint in typing.get_type_hints(nest, include_extras=True).items():
            kind = _numba_type(hint)
            self.members[name] = self.size, kind
            self.size += kind.size * kind.count if isinstance(kind, _NestType) else 1
        super().__init__(name=f"frozen({nest.__module__}.{nest.__name__} x {count})")

    def leaves(self) -> Iterator[Any]:
        for _, kind in [*self.members.values()] * self.count:
            yield from kind.leaves() if isinstance(kind, _NestType) else (kind,)


@functools.cache
def _numba_type(hint: Any) -> Any:
    """For a number, NDArray[...], a named tuple, several alike, or Annotated[Any, record dtype]."""
    if hint in (int, float, bool):
        return numba.typeof(hint())
    if hasattr(hint, "_fields"):
        return _NestType(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is tuple:
        return _NestType(arguments[0], len(arguments))
    if origin is Annotated:
        return numba.from_dtype(arguments[1])
    (scalar,) = typing.get_args(arguments[-1]) or arguments
    return types.CPointer(numba.from_dtype(np.dtype(scalar)))


@register_model(_NestType)
class _NestModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _NestType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@intrinsic
def thaw(typing_context: Any, words: Any, nest: Any) -> Any:
    """The named tuple of class `nest` that `Frozen.words` holds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(words)(context, builder, values[0]).data

    return _numba_type(nest.instance_class)(words, nest), emit


@infer_getattr
class _Members(AttributeTemplate):
    key = _NestType

    def generic_resolve(self, kind: _NestType, name: str) -> Any:
        return kind.members[name][1] if name in kind.members else None


@lower_getattr_generic(_NestType)
def _member(context: Any, builder: Any, kind: _NestType, table: Any, name: str) -> Any:
    offset, member = kind.members[name]
    place = builder.gep(table, [_WORD(offset)])
    if isinstance(member, _NestType):
        return place
    stored = _WORD if member == types.boolean else context.get_value_type(member)
    value = builder.load(builder.bitcast(place, stored.as_pointer()))
    # No store changes the table, so LLVM may keep the value in a register across any.
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return builder.icmp_unsigned("!=", value, _WORD(0)) if member == types.boolean else value


@type_callable(operator.getitem)
def _type_item(context: Any) -> Any:
    def typer(kind: Any, position: Any) -> Any:
        return _numba_type(kind.nest) if isinstance(kind, _NestType) else None

    return typer


@lower_builtin(operator.getitem, _NestType, types.Integer)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    position = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.gep(values[0], [builder.mul(position, _WORD(signature.args[0].size))])
