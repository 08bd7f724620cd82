"""Vectors of eight lanes for numba, as LLVM IR that lowers to AVX-512, AVX2, SSE or NEON.

The width is the same on every CPU, and so are the results. Arithmetic and comparisons are the
usual operators, and a scalar operand stands in every lane. Memory is reached through pointers.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

Vector = Any
"""A vector inside a kernel. It has no form in Python."""

I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


_MASK = VectorType(types.boolean)


def emits(result: Any, arguments: tuple[Any, ...], body: Callable[..., Any]) -> Any:
    """What an intrinsic returns, for a `body(context, builder, *values)`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = body(context, builder, *values)
        return context.get_dummy_value() if result == types.void else value

    return result(*arguments), emit


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(lanes))(lanes))


def assemble(builder: Any, values: list[Any]) -> Any:
    vector = ir.VectorType(values[0].type, len(values))(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, I32(lane))
    return vector


def _widen(context: Any, builder: Any, value: Any, given: Any, wanted: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    return assemble(builder, [context.cast(builder, value, given, wanted.dtype)] * LANES)


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _shared_type(left: Any, right: Any) -> VectorType | None:
    for vector, other in ((left, right), (right, left)):
        if isinstance(vector, VectorType) and (other == vector or isinstance(other, types.Number)):
            return vector
    return None


def _define(function: Any, body: Callable[..., Any], compares: bool = False) -> None:
    @type_callable(function)
    def typing(context: Any) -> Any:
        def typer(left: Any, right: Any) -> VectorType | None:
            shared = _shared_type(left, right)
            return _MASK if shared and compares else shared

        return typer

    @lower_builtin(function, VectorType, VectorType)
    @lower_builtin(function, VectorType, types.Number)
    @lower_builtin(function, types.Number, VectorType)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shared: Any = _shared_type(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return body(builder, shared.dtype, *(_widen(context, builder, *p, shared) for p in pairs))


def _arithmetic(names: tuple[str, str, str], builder: Any, dtype: Any, *values: Any) -> Any:
    kind = 0 if isinstance(dtype, types.Float) else 1 if getattr(dtype, "signed", False) else 2
    return getattr(builder, names[kind])(*values)


def _comparison(symbol: str, builder: Any, dtype: Any, *values: Any) -> Any:
    names = ("fcmp_ordered", "icmp_signed", "icmp_unsigned")
    return _arithmetic(names, builder, dtype, symbol, *values)


for _name, _instructions in {  # for floats, signed integers and unsigned integers
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", "", ""),
    "and": ("", "and_", "and_"),
    "or": ("", "or_", "or_"),
    "xor": ("", "xor", "xor"),
    "lshift": ("", "shl", "shl"),
    "rshift": ("", "ashr", "lshr"),
}.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), functools.partial(_arithmetic, _instructions))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), functools.partial(_comparison, _symbol), compares=True)


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """An array's first element, from which an index needs no test for a negative."""

    def body(context: Any, builder: Any, value: Any) -> Any:
        return context.make_array(array)(context, builder, value).data

    return emits(types.CPointer(array.dtype), (array,), body)


@intrinsic
def shifted(typing: Any, data: Any, start: Any) -> Any:
    """data[start:]"""
    return emits(data, (data, types.intp), lambda _, builder, at, by: builder.gep(at, [by]))


def _address(builder: Any, data: Any, start: Any, lanes: int = LANES) -> Any:
    vector = ir.VectorType(data.type.pointee, lanes)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def load(typing: Any, data: Any, start: Any) -> Any:
    """data[start : start + 8]"""

    def body(context: Any, builder: Any, at: Any, by: Any) -> Any:
        return builder.load(_address(builder, at, by), align=2)

    return emits(VectorType(data.dtype), (data, types.intp), body)


@intrinsic
def store(typing: Any, data: Any, start: Any, vector: Any) -> Any:
    """data[start : start + 8] = vector"""

    def body(context: Any, builder: Any, at: Any, by: Any, value: Any) -> None:
        builder.store(value, _address(builder, at, by), align=4)

    return emits(types.void, (data, types.intp, VectorType(data.dtype)), body)


@intrinsic
def gather(typing: Any, data: Any, places: Any, start: Any) -> Any:
    """data[places[start : start + 8]], by scalar loads, which beat many CPUs' gather."""

    def body(context: Any, builder: Any, at: Any, indices: Any, by: Any) -> Any:
        values = []
        for lane in range(LANES):
            place = builder.load(builder.gep(indices, [builder.add(by, by.type(lane))]))
            place = context.cast(builder, place, places.dtype, types.intp)
            values.append(builder.load(builder.gep(at, [place])))
        return assemble(builder, values)

    return emits(VectorType(data.dtype), (data, places, types.intp), body)


@intrinsic
def take(typing: Any, data: Any, places: Any) -> Any:
    """data[places], for a vector of places."""

    def body(context: Any, builder: Any, at: Any, indices: Any) -> Any:
        chosen = (builder.extract_element(indices, I32(lane)) for lane in range(LANES))
        return assemble(builder, [builder.load(builder.gep(at, [place])) for place in chosen])

    return emits(VectorType(data.dtype), (data, places), body)


@intrinsic
def prefetch(typing: Any, data: Any, place: Any) -> Any:
    """Start to bring data[place] into the cache. The place need not exist."""

    def body(context: Any, builder: Any, at: Any, by: Any) -> None:
        address = builder.bitcast(builder.gep(at, [by]), cgutils.voidptr_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return emits(types.void, (data, types.intp), body)


@intrinsic
def strided(typing: Any, data: Any, start: Any) -> Any:
    """data[start : start + 64 : 8]"""

    def body(context: Any, builder: Any, at: Any, by: Any) -> Any:
        places = (builder.add(by, by.type(lane * LANES)) for lane in range(LANES))
        return assemble(builder, [builder.load(builder.gep(at, [place])) for place in places])

    return emits(VectorType(data.dtype), (data, types.intp), body)


@intrinsic
def columns(typing: Any, data: Any, start: Any) -> Any:
    """The eight columns of the 8 x 8 block whose rows follow one another from data[start]."""
    result = types.UniTuple(VectorType(data.dtype), LANES)

    def body(context: Any, builder: Any, at: Any, by: Any) -> Any:
        def half(offset: int) -> Any:
            return builder.load(_address(builder, at, builder.add(by, by.type(offset)), 4), align=4)

        def mix(first: Any, second: Any, lanes: tuple[int, ...]) -> Any:
            return shuffle(builder, first, second, [*lanes, *(lane + 4 for lane in lanes)])

        found = []
        for side in (0, 4):
            a, b, c, d = (
                shuffle(builder, half(8 * row + side), half(8 * row + 32 + side), range(8))
                for row in range(4)
            )
            for pairs in ((0, 8, 1, 9), (2, 10, 3, 11)):
                upper, lower = mix(a, b, pairs), mix(c, d, pairs)
                found += [mix(upper, lower, (0, 1, 8, 9)), mix(upper, lower, (2, 3, 10, 11))]
        return context.make_tuple(builder, result, found)

    return emits(result, (data, types.intp), body)


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """The scalar in every lane."""
    result = VectorType(types.unliteral(scalar))
    return emits(result, (result.dtype,), lambda _, builder, x: assemble(builder, [x] * LANES))


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., 7"""
    numbers = ir.VectorType(I32, LANES)(list(range(LANES)))
    return emits(VectorType(types.int32), (), lambda *_: numbers)


@intrinsic
def lane(typing: Any, vector: Any, number: Any) -> Any:
    """vector[number]"""
    return emits(vector.dtype, (vector, types.intp), lambda _, b, *xs: b.extract_element(*xs))


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """As numpy.where. One of the two values may be a scalar."""
    result: Any = _shared_type(yes, no)

    def body(context: Any, builder: Any, test: Any, first: Any, second: Any) -> Any:
        first = _widen(context, builder, first, yes, result)
        return builder.select(test, first, _widen(context, builder, second, no, result))

    return emits(result, (_MASK, yes, no), body)


@intrinsic
def mask_bits(typing: Any, mask: Any) -> Any:
    """The mask as an integer, with lane 0 in the lowest bit."""

    def body(context: Any, builder: Any, value: Any) -> Any:
        return builder.zext(builder.bitcast(value, ir.IntType(LANES)), ir.IntType(64))

    return emits(types.int64, (_MASK,), body)


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    """How many bits are set."""
    return emits(types.int64, (types.int64,), lambda _, builder, value: builder.ctpop(value))


def _folding(step: Callable[..., Any]) -> Any:
    """A reduction over the lanes, by halves: the order is fixed, so the rounding is too."""

    @intrinsic
    def fold(typing: Any, vector: Any) -> Any:
        def body(context: Any, builder: Any, value: Any) -> Any:
            for gap in (4, 2, 1):
                other = shuffle(builder, value, value, (k ^ gap for k in range(LANES)))
                value = step(builder, vector.dtype, value, other)
            return builder.extract_element(value, I32(0))

        return emits(vector.dtype, (vector,), body)

    return fold


def _extreme(symbol: str, builder: Any, dtype: Any, first: Any, second: Any) -> Any:
    return builder.select(_comparison(symbol, builder, dtype, first, second), first, second)


def larger(first: Vector, second: Vector) -> Vector:
    """The greater of each pair of lanes."""


def smaller(first: Vector, second: Vector) -> Vector:
    """The lesser of each pair of lanes."""


_define(larger, functools.partial(_extreme, ">"))
_define(smaller, functools.partial(_extreme, "<"))
lane_sum = _folding(functools.partial(_arithmetic, ("fadd", "add", "add")))
lane_max = _folding(functools.partial(_extreme, ">"))
lane_min = _folding(functools.partial(_extreme, "<"))


@intrinsic
def view(typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type of the same size."""
    result = VectorType(dtype.instance_type)

    def body(context: Any, builder: Any, value: Any, _: Any) -> Any:
        return builder.bitcast(value, context.get_value_type(result))

    return emits(result, (vector, dtype), body)


@intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """The same numbers as floats, as integers of another size, or a mask as 0 and 1."""
    source, result = vector.dtype, VectorType(dtype.instance_type)
    if source == types.boolean:
        instruction = "zext"
    elif isinstance(result.dtype, types.Integer):
        instruction = "trunc" if source.bitwidth > result.dtype.bitwidth else "zext"
    elif isinstance(source, types.Integer):
        instruction = "sitofp" if source.signed else "uitofp"
    else:
        instruction = "fpext" if source.bitwidth < result.dtype.bitwidth else "fptrunc"

    def body(context: Any, builder: Any, value: Any, _: Any) -> Any:
        return getattr(builder, instruction)(value, context.get_value_type(result))

    return emits(result, (vector, dtype), body)
