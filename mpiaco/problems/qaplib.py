"""QAPLIB's files: instances (.dat) and solutions (.sln)."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.files import read_text, replace_atomically
from mpiaco.problems.opaque import name_of
from mpiaco.problems.qap import MAX_ITEMS, Qap, check_items
from mpiaco.problems.sections import naming, read_document
from mpiaco.tables import read_table, write_table


def is_qaplib(path: str | Path) -> bool:
    """Whether it is a .qap file, or a .dat file that is no TSPLIB file and no table of cities."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix != ".dat":
        return suffix == ".qap"
    text = read_text(path)
    if re.search(r"(?i)[a-z]_section", text):
        return False
    start = re.search(r'(?m)^[ \t"]*(\d{1,9})\b(.*)', text)
    if not start or not re.search(r"\d", start[2]):
        return bool(start)
    words = len(re.findall(r'[^\s,;"]+', text[start.end(1) :]))
    return int(start[1]) > 2 and 0 <= words - 2 * int(start[1]) ** 2 <= 2


def read_qaplib(path: str | Path) -> Qap:
    """The size n, then two n x n matrices. Other figures on the line of n are passed over."""
    section = read_document(path).preamble
    with naming(path):
        numbers = section.numbers()
        if not len(numbers) or not float(numbers[0]).is_integer():
            raise InputError("a QAPLIB file starts with the number of items")
        check_items(size := int(numbers[0]))
        heading = len(next(section.rows())[1])
        entries = numbers[heading if heading <= 3 and size > 1 else 1 :]
        if len(entries) != 2 * size**2:
            raise InputError(
                f"two {size} x {size} matrices have {2 * size**2:,} numbers, "
                f"but {len(entries):,} follow the size"
            )
        flows, distances = entries.reshape(2, size, size)
        return Qap.from_matrices(flows, distances, name_of(path))


def _is_table(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".csv"


def read_assignment(path: str | Path, instance: Qap) -> NDArray[np.int32]:
    """The 0-based place of each item, from a .sln file, a table or a list. Any may count from 0.

    Some of QAPLIB's files list the item of each place instead, which their stated cost shows.
    """
    if _is_table(path) and re.search(r"(?i)\bplace\b", read_text(path)):
        table = read_table(path, ("item", "place"), max_rows=MAX_ITEMS)
        columns = table["item"].integers(), table["place"].integers()
        with naming(path):
            items, places = (instance.checked_assignment(c, int(0 not in c)) for c in columns)
        return places[np.argsort(items)]
    document = read_document(path)
    with naming(path):
        numbers = document.preamble.numbers()
        extra = len(numbers) - instance.size
        if extra < 0 or extra > 2 or (extra and numbers[0] != instance.size):
            raise InputError(
                f"a solution of {instance.name} holds {instance.size}, a cost and {instance.size} "
                f"places, or the places alone; these {len(numbers):,} numbers are neither"
            )
        listed = numbers[extra:]
        places = instance.checked_assignment(listed, first=0 if (listed == 0).any() else 1)
    inverse = np.argsort(places).astype(np.int32)
    if extra == 2 and instance.cost(places) != numbers[1] == instance.cost(inverse):
        return inverse
    return places


def write_assignment(path: str | Path, instance: Qap, assignment: ArrayLike) -> None:
    """Write 0-based places as a .csv table or else a .sln file. Both count from 1."""
    places = instance.checked_assignment(assignment)
    if _is_table(path):
        write_table(path, ["item", "place"], enumerate((places + 1).tolist(), 1))
        return
    listed = " ".join(map(str, (places + 1).tolist()))
    with replace_atomically(path) as temporary:
        temporary.write_text(f"{instance.size} {instance.cost(places):.17g}\n{listed}\n")
