"""The HDF5 layout of study files and shards, as docs/study-file.md describes it."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.outcomes import COLUMNS, RAGGED_COLUMNS, Outcomes, Ragged
from mpiaco.problems import from_record, to_record
from mpiaco.runs import Parameters
from mpiaco.study.store.contents import Change, Stage, Tally

STUDY = "mpiaco study"
SHARD = "mpiaco shard"
VERSION = 1

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_CHUNK_BYTES, _GROWING_CHUNK_BYTES = 1 << 20, 1 << 18
_INCOMPRESSIBLE = {"seed", "solutions"}


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{value!r} cannot be stored in a study")


def encode(change: Change, kind: str, generation: str, tallies: dict[str, Tally]) -> memoryview:
    """The bytes of a file."""
    Image(buffer := io.BytesIO()).finish(change, kind, generation, tallies)
    return buffer.getbuffer()


class Image:
    """A file in the making. HDF5 never sees the disk, since it does not recover from a full one."""

    def __init__(self, buffer: io.BytesIO) -> None:
        import h5py

        # This version of HDF5's own format has a checksum on each piece of metadata.
        self._file = h5py.File(buffer, "w", libver=("v110", "v110"), rdcc_nbytes=_CHUNK_BYTES // 2)
        self._outcomes = self._file.create_group("outcomes")
        self._growing: dict[str, Any] = {}
        """Open datasets, each of which keeps its last chunk in a cache until that is full."""

    def append(self, stage: str, table: Outcomes) -> None:
        """Add to a stage's outcomes. `finish` leaves those of such a stage as they are."""
        for name, values in _columns(table):
            path = f"{stage}/{name}"
            dataset = self._growing.get(path)
            if dataset is not None and name.endswith("_offsets"):
                values = values[1:] + dataset[-1]
            if dataset is not None and not np.can_cast(values.dtype, dataset.dtype):
                values, dataset = np.concatenate([dataset[()], values]), None
                del self._outcomes[path]
            if dataset is None:
                dataset = self._growing[path] = self._outcomes.create_dataset(
                    path,
                    (0,),
                    values.dtype,
                    maxshape=(None,),
                    chunks=(_GROWING_CHUNK_BYTES // values.itemsize,),
                    **_filters(name, values),
                )
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values) :] = values

    def finish(self, change: Change, kind: str, generation: str, tallies: dict[str, Tally]) -> None:
        with self._file as file:
            labels = {"format": np.bytes_(kind), "generation": np.bytes_(generation)}
            file.attrs.update(labels, version=VERSION)
            _put_documents(file, "software", change.software)
            _put_documents(file, "tallies", [{n: each._asdict() for n, each in tallies.items()}])
            if kind == SHARD:
                _put_documents(file, "dropped", [{"stages": change.dropped_stages}])
            for name, tuples in change.added_tuples.items():
                _put_tuples(file.create_group(f"added_tuples/{name}"), tuples)
            if change.instances is not None:
                instances = file.create_group("instances")
                for position, instance in enumerate(change.instances):
                    _put_record(instances.create_group(str(position)), to_record(instance))
            stages = file.create_group("stages", track_order=True)
            for name, stage in change.stages.items():
                group = stages.create_group(name)
                _put_documents(group, "settings", [stage.settings])
                _put_tuples(group, stage.tuples)
            for name, tables in change.outcomes.items():
                if name not in self._outcomes:
                    group = self._outcomes.create_group(name)
                    for column, values in _columns(Outcomes.concatenate(tables)):
                        _put(group, column, values, compress=kind != SHARD)

    def close(self) -> None:
        self._file.close()


def _columns(table: Outcomes) -> Iterator[tuple[str, NDArray[Any]]]:
    for name in COLUMNS:
        column = getattr(table, name)
        if name in RAGGED_COLUMNS:
            yield f"{name}_offsets", column.offsets
            column = column.values
        yield name, column


def _filters(name: str, values: NDArray[Any], compress: bool = True) -> dict[str, Any]:
    packing = {"compression": "gzip", "compression_opts": 1, "shuffle": values.dtype.kind != "S"}
    return {"fletcher32": True, **(packing if compress and name not in _INCOMPRESSIBLE else {})}


def _put(group: Any, name: str, values: NDArray[Any], compress: bool = True) -> None:
    if not values.size:
        group.create_dataset(name, data=values)
        return
    rows = min(len(values), max(1, _CHUNK_BYTES * len(values) // values.nbytes))
    chunks = rows, *values.shape[1:]
    group.create_dataset(name, data=values, chunks=chunks, **_filters(name, values, compress))


def _put_documents(group: Any, name: str, documents: list[Any]) -> None:
    # Strings of fixed length, since HDF5 has no checksum for the others.
    _put(group, name, np.array([to_json(each) for each in documents], np.bytes_))


def _put_tuples(group: Any, tuples: dict[int, Parameters]) -> None:
    _put(group, "index", np.fromiter(tuples, np.int64))
    _put_documents(group, "parameters", list(tuples.values()))


def _put_record(group: Any, record: dict[str, Any]) -> None:
    arrays = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
    _put_documents(group, "about", [{name: record[name] for name in record if name not in arrays}])
    for name, values in arrays.items():
        _put(group, name, values)


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    """The file, read-only. Any failure in the block but a missing file is an InputError."""
    import h5py

    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a study: it is not a regular file.")
        # Through a Python file, HDF5 takes no lock.
        stream = path.open("rb")
    except FileNotFoundError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    with stream:
        try:
            if not (start := stream.read(len(_SIGNATURE))):
                raise InputError(f"{path} is not a study: it is empty.")
            if start != _SIGNATURE:
                raise InputError(f"{path} is not a study: it is not an HDF5 file.")
            with h5py.File(stream, "r") as file:
                _check_format(file, path, kind)
                yield file
        except InputError:
            raise
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise InputError(f"{path} is damaged, and was left as it is: {error}") from None


def _check_format(file: Any, path: Path, kind: str) -> None:
    found = file.attrs["format"] if "format" in file.attrs else None  # noqa: SIM401 (get hides damage)
    if not isinstance(found, bytes) or found != kind.encode():
        raise InputError(f"{path} is an HDF5 file, but not an {kind}.")
    if (version := int(file.attrs["version"])) > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer mpiaco; this one reads up to "
            f"version {VERSION}. Upgrade mpiaco to open it."
        )


def generation(file: Any) -> str:
    return file.attrs["generation"].decode()


def tallies(file: Any) -> dict[str, Tally]:
    return {name: Tally(**each) for name, each in _documents(file["tallies"])[0].items()}


def decode(file: Any) -> Change:
    change = Change(
        stages={name: _stage(name, group) for name, group in _members(file["stages"])},
        outcomes={name: [_outcomes(group)] for name, group in _members(file["outcomes"])},
        software=_documents(file["software"]),
    )
    if "dropped" in file:
        change.dropped_stages = _documents(file["dropped"])[0]["stages"]
    if "added_tuples" in file:
        change.added_tuples = {name: _tuples(each) for name, each in _members(file["added_tuples"])}
    if "instances" in file:
        groups = file["instances"]
        change.instances = [from_record(_record(groups[str(i)])) for i in range(len(groups))]
    return change


def _members(group: Any) -> list[tuple[str, Any]]:
    """As `items()`, which would give None for a damaged member."""
    return [(name, group[name]) for name in group]


def _documents(dataset: Any) -> list[Any]:
    return json.loads(b"[" + b",".join(dataset[()].tolist()) + b"]")


def _record(group: Any) -> dict[str, Any]:
    arrays = {name: dataset[()] for name, dataset in _members(group) if name != "about"}
    return _documents(group["about"])[0] | arrays


def _stage(name: str, group: Any) -> Stage:
    return Stage(name, _documents(group["settings"])[0], _tuples(group))


def _tuples(group: Any) -> dict[int, Parameters]:
    return dict(zip(group["index"][()].tolist(), _documents(group["parameters"]), strict=True))


def _outcomes(group: Any) -> Outcomes:
    columns: dict[str, Any] = {name: group[name][()] for name in COLUMNS}
    runs = len(columns["run"])
    for name, values in columns.items():
        whole = len(values) == runs
        if name in RAGGED_COLUMNS:
            offsets = group[f"{name}_offsets"][()]
            columns[name] = Ragged(values, offsets)
            whole = len(offsets) == runs + 1 and offsets[-1] == len(values)
        if not whole:
            raise ValueError(f"{group.name}/{name} does not have {runs} rows")
    return Outcomes(**columns)
