"""Vector look-ups for which AVX2 has an instruction, each with a plain form for other CPUs."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mpiaco.colony.kernels.vector import I32, LANES, VectorType, assemble, call_llvm, emits, shuffle

MOST_WORDS = 32
"""The longest table that `has_bits` takes."""

_BYTE = ir.IntType(8)
_BYTES = ir.VectorType(_BYTE, 4 * LANES)


def _has_avx2(context: Any) -> bool:
    return "+avx2" in context.codegen().magic_tuple()[2]


@intrinsic
def permute(typing: Any, vector: Any, numbers: Any) -> Any:
    """vector[numbers % 8], for 32-bit integers."""

    def body(context: Any, builder: Any, table: Any, places: Any) -> Any:
        if _has_avx2(context):
            return call_llvm(builder, "llvm.x86.avx2.permd", table.type, table, places)
        places = builder.and_(places, places.type([LANES - 1] * LANES))
        chosen = (builder.extract_element(places, I32(number)) for number in range(LANES))
        return assemble(builder, [builder.extract_element(table, place) for place in chosen])

    return emits(vector, (vector, numbers), body)


def _shuffled_bytes(builder: Any, table: Any, words: Any, places: Any) -> Any:
    """Look in each 16 bytes of the table, and let the places' higher bits pick among the finds."""
    pieces = builder.bitcast(table, ir.VectorType(_BYTE, 16).as_pointer())
    found = []
    for number in range(MOST_WORDS // 4):
        piece = builder.load(builder.gep(pieces, [I32(number)]), align=4)
        twice = shuffle(builder, piece, piece, [*range(16)] * 2)
        arguments = twice, builder.bitcast(places, _BYTES)
        found.append(call_llvm(builder, "llvm.x86.avx2.pshuf.b", _BYTES, *arguments))
    for bit in (4, 5, 6):
        signs = builder.bitcast(builder.shl(places, places.type([7 - bit] * LANES)), _BYTES)
        upper = builder.icmp_signed("<", signs, _BYTES(None))
        reaches = builder.icmp_signed(">", words, words.type(2**bit // 4))
        found = [
            builder.select(reaches, builder.select(upper, high, low), low)
            for low, high in zip(found[::2], found[1::2], strict=True)
        ]
    return found[0]


def _loaded_bytes(builder: Any, table: Any, places: Any) -> Any:
    table, places = builder.bitcast(table, _BYTE.as_pointer()), builder.bitcast(places, _BYTES)
    chosen = (builder.extract_element(places, I32(number)) for number in range(_BYTES.count))
    return assemble(builder, [builder.load(builder.gep(table, [place])) for place in chosen])


@intrinsic
def has_bits(typing: Any, data: Any, words: Any, places: Any, bits: Any) -> Any:
    """For each of 32 bytes: all ones if the byte of `data` at that place has that bit, else zero.

    `words`, the length of `data`, must be a constant once inlined.
    """

    def body(context: Any, builder: Any, table: Any, size: Any, at: Any, wanted: Any) -> Any:
        if _has_avx2(context):
            found = _shuffled_bytes(builder, table, size, at)
        else:
            found = _loaded_bytes(builder, table, at)
        wanted = builder.bitcast(wanted, _BYTES)
        mask = builder.icmp_signed("==", builder.and_(found, wanted), wanted)
        return builder.bitcast(builder.sext(mask, _BYTES), at.type)

    return emits(VectorType(types.int32), (data, types.intp, places, bits), body)
