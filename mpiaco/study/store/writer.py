"""The one writer of a study."""

import contextlib
import functools
import glob
import json
import platform
import re
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import mpiaco
from mpiaco.errors import InputError, Stopped
from mpiaco.files import replace_atomically
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import uninterrupted
from mpiaco.problems import Instance
from mpiaco.study.store import hdf
from mpiaco.study.store.claim import claimed, shard_folder
from mpiaco.study.store.contents import Change, Stage, Study
from mpiaco.study.store.reader import read_contents, shard_path, stored_generation

_SAVE_SECONDS = 2.0
_FEW_SHARDS = 100
_RUNS_PER_SHARD = 2000
"""Reading one shard takes about as long as merging this many runs."""


@contextlib.contextmanager
def claim_study(path: str | Path) -> Iterator["Writer"]:
    """Become the study's only writer. The file is created by the first save.

    Changes are saved together with the next outcomes or result, and at the end. If the block fails
    before then they are forgotten, so a refused command leaves the study as it was.
    """
    path = Path(path)
    stored_generation(path)  # Refuse a foreign file before making anything beside it.
    with claimed(path):
        writer = Writer(path)
        try:
            yield writer
        except Stopped:
            writer.close()
            raise
        writer.close()


class Writer(Study):
    """A study that can be changed. `claim_study` makes one."""

    def __init__(self, path: Path) -> None:
        self._generation: str | None = None
        contents, self._shards = Change(), 0
        if path.exists():
            contents, self._generation, self._shards = read_contents(path)
        super().__init__(path, contents)
        self._unsaved: Change | None = None
        self._received: deque[tuple[str, Outcomes]] = deque()
        self._merged_runs = self._run_count()
        self._lock = threading.RLock()
        self._sweep()

    def set_instances(self, instances: Sequence[Instance]) -> None:
        self._change(Change(instances=list(instances)))

    def put_stage(self, stage: Stage) -> None:
        """Add a stage, or replace its settings and tuples and keep its outcomes."""
        settings, tuples = _as_stored([stage.settings, list(map(dict, stage.tuples.values()))])
        indexed = dict(zip(map(int, stage.tuples), tuples, strict=True))
        self._change(Change(stages={_checked(stage.name): Stage(stage.name, settings, indexed)}))

    def drop_stage(self, name: str) -> None:
        """Remove a stage with its outcomes, if it is there."""
        if name in self._contents.stages:
            self._change(Change(dropped_stages=[name]))

    def put_result(self, name: str, value: Any) -> None:
        self._change(Change(results={_checked(name): _as_stored(value)}))
        self.save()

    def drop_result(self, name: str) -> None:
        if name in self._contents.results:
            self._change(Change(dropped_results=[name]))

    def outcomes(self, stage: str) -> Outcomes:
        with self._lock, uninterrupted():
            self._take_received()
            return super().outcomes(stage)

    @contextlib.contextmanager
    def recording(self, stage: str) -> Iterator[Callable[[Outcomes], None]]:
        """Give a function that adds outcomes to a stage.

        A thread saves them every two seconds, so neither a long run nor a slow disk is in the way.
        The rest is saved when the block ends, however it ends.
        """
        if stage not in self._contents.stages:
            raise KeyError(f"{self.path} has no stage {stage!r} to record")
        ended = threading.Event()
        failures: list[Exception] = []
        any_received = False

        def receive(outcomes: Outcomes) -> None:
            nonlocal any_received
            if len(outcomes):
                any_received = True
                self._received.append((stage, outcomes))
            if failures:
                raise failures[0]

        def keep_saving() -> None:
            try:
                while not ended.wait(_SAVE_SECONDS):
                    if self._received or (any_received and self._unsaved):
                        self.save()
            except Exception as error:
                failures.append(error)

        saver = threading.Thread(target=keep_saving, name="mpiaco saver", daemon=True)
        saver.start()
        try:
            yield receive
        finally:
            with uninterrupted():
                ended.set()
                if any_received:
                    self.save()
                    # Only when the study has doubled, so that all merges together are linear.
                    if self._shards and self._run_count() >= 2 * self._merged_runs:
                        self._merge()
                saver.join()

    def save(self) -> None:
        """Put all changes on disk now, at a cost in proportion to their size."""
        with self._lock, uninterrupted():
            self._take_received()
            if self._unsaved is None:
                return
            if self._generation is None or not self._files_are_there():
                self._merge()
                return
            self._write(self._shard(self._shards), self._unsaved, hdf.SHARD, self._generation)
            self._shards += 1
            self._unsaved = None
            if self._shards >= max(_FEW_SHARDS, self._run_count() // _RUNS_PER_SHARD):
                self._merge()

    def close(self) -> None:
        """Leave everything in the study file itself."""
        if self._received or self._unsaved or self._shards:
            self._merge()

    def _change(self, change: Change) -> None:
        with self._lock, uninterrupted():
            self._take_received()
            self._apply(change)

    def _apply(self, change: Change) -> None:
        self._contents.extend(change)
        self._unsaved = self._unsaved or Change()
        self._unsaved.extend(change)

    def _take_received(self) -> None:
        while self._received:
            stage, outcomes = self._received.popleft()
            self._apply(Change(outcomes={stage: [outcomes]}, software=[_software()]))

    def _run_count(self) -> int:
        return sum(len(table) for tables in self._contents.outcomes.values() for table in tables)

    def _shard(self, number: int) -> Path:
        return shard_path(self.path, self._generation or "", number)

    def _files_are_there(self) -> bool:
        """Whether nobody has deleted what this job saved. If anybody has added to it, refuse."""
        found = stored_generation(self.path)
        if found not in (None, self._generation) or self._shard(self._shards).exists():
            raise InputError(
                f"Another program has written to {self.path} while this job held it. "
                "This job stops, so that their results are not mixed."
            )
        return found is not None and (not self._shards or self._shard(self._shards - 1).exists())

    def _merge(self) -> None:
        with self._lock, uninterrupted():
            self._take_received()
            for stage in self._contents.outcomes:
                super().outcomes(stage)
            generation = secrets.token_hex(8)
            self._files_are_there()
            self._write(self.path, self._contents, hdf.STUDY, generation)
            self._generation, self._shards, self._unsaved = generation, 0, None
            self._merged_runs = self._run_count()
            self._sweep()

    def _write(self, path: Path, change: Change, kind: str, generation: str) -> None:
        image = hdf.encode(change, kind, generation)
        try:
            with replace_atomically(path) as temporary:
                temporary.write_bytes(image)
        except OSError as error:
            raise InputError(
                f"Cannot save {self.path}: {error.strerror}. What was saved before is intact."
            ) from None

    def _sweep(self) -> None:
        """Remove merged shards, and the temporary files of a job that was killed."""
        folder, token = shard_folder(self.path), "[0-9a-f]"
        name = glob.escape(folder.stem)
        litter = [
            *folder.glob(f"{token * 16}-*.h5"),
            *folder.glob(f".{token * 16}-*.tmp"),
            *folder.parent.glob(f".{name}.{token * 12}.tmp"),
        ]
        for path in litter:
            if not path.name.startswith(f"{self._generation}-"):
                path.unlink(missing_ok=True)


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"A name in a study is made of letters, digits and _.+-, unlike {name!r}.")
    return name


def _as_stored(value: Any) -> Any:
    """A copy that is equal to what a reader will get."""
    return json.loads(hdf.to_json(value))


@functools.cache
def _software() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for name in ("mpiaco", "numpy", "numba", "llvmlite", "scipy", "SALib", "h5py", "mpi4py"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {"mpiaco": getattr(mpiaco, "__version__", "unknown")} | versions
