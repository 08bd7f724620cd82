"""The one writer of a study."""

import contextlib
import functools
import json
import platform
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import mpiaco
from mpiaco.environment import seconds_from
from mpiaco.errors import InputError, Stopped
from mpiaco.files import replace_atomically
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import uninterrupted
from mpiaco.problems import Problem
from mpiaco.runs import Parameters
from mpiaco.study.store import draft, hdf
from mpiaco.study.store.claim import Claim, claimed, shard_folder
from mpiaco.study.store.contents import Change, Stage, Study
from mpiaco.study.store.reader import read_contents, shard_path, stored_generation

_SAVE_SECONDS = 2.0
_FEW_SHARDS = 100
_BYTES_PER_SHARD = 250_000
"""A merge waits for one shard for each so many bytes of the study file, which bounds its cost."""
_DRAFT_SECONDS = 0.2
_DRAFTED_SHARE = 1 / 8
"""A recording gets a draft if it adds this much to the study, which bounds the drafts' cost."""


@contextlib.contextmanager
def claim_study(path: str | Path) -> Iterator["Writer"]:
    """Become the study's only writer. The file is created by the first save.

    Changes are saved together with the next outcomes, and at the end. If the block fails
    before then they are forgotten, so a refused command leaves the study as it was.
    """
    path = Path(path)
    stored_generation(path)  # Refuse a foreign file before making anything beside it.
    with claimed(path) as claim:
        writer = Writer(path, claim)
        try:
            yield writer
        except Stopped:
            writer.close()
            raise
        writer.close()


class Writer(Study):
    """A study that can be changed. `claim_study` makes one."""

    def __init__(self, path: Path, claim: Claim) -> None:
        self._claim = claim
        self._save_seconds = seconds_from("MPIACO_SAVE_SECONDS", _SAVE_SECONDS)
        self._progress: tuple[str, float, float | None] | None = None
        self._began = time.monotonic()
        self._generation: str | None = None
        contents, self._shards = Change(), 0
        if path.exists():
            contents, self._generation, self._shards = read_contents(path)
        super().__init__(path, contents)
        self._unsaved: Change | None = None
        self._received: deque[Change] = deque()
        self._merged_runs = self._run_count()
        self._merged_bytes = path.stat().st_size if self._generation else 0
        self._draft: draft.Draft | None = None
        self._drafting: tuple[str, int] | None = None
        """The stage to draft, and the runs that each of its tuples will have."""
        self._lock = threading.RLock()
        self._sweep()

    def set_instances(self, instances: Sequence[Problem]) -> None:
        self._change(Change(instances=list(instances)))

    def put_stage(self, stage: Stage) -> None:
        """Add a stage, or replace its settings and tuples and keep its outcomes."""
        stored = Stage(stage.name, _as_stored(stage.settings), _stored_tuples(stage.tuples))
        self._change(Change(stages={_checked(stage.name): stored}))

    def add_tuples(self, stage: str, tuples: Mapping[int, Parameters]) -> None:
        """Add to a stage's tuples, without waiting for a save. They are saved before later runs."""
        self._require(stage)
        self._received.append(Change(added_tuples={stage: _stored_tuples(tuples)}))

    def note_progress(self, stage: str, fraction: float) -> None:
        """Say, for `status`, how much of this job's work on a stage is done. It starts at 0."""
        if fraction <= 0:
            self._began = time.monotonic()
        elapsed = time.monotonic() - self._began
        self._progress = stage, fraction, elapsed * (1 / fraction - 1) if fraction > 0 else None

    @property
    def stages(self) -> dict[str, Stage]:
        with self._lock, uninterrupted():
            self._take_received()
            return super().stages

    def drop_stage(self, name: str) -> None:
        """Remove a stage with its outcomes, if it is there."""
        if name in self._contents.stages:
            self._change(Change(dropped_stages=[name]))

    def outcomes(self, stage: str) -> Outcomes:
        with self._lock, uninterrupted():
            self._take_received()
            self._discard_draft()
            return super().outcomes(stage)

    @contextlib.contextmanager
    def recording(self, stage: str, runs: int = 0) -> Iterator[Callable[[Outcomes], None]]:
        """Give a function that adds outcomes to a stage.

        A thread saves them every two seconds, so neither a long run nor a slow disk is in the way.
        The rest is saved when the block ends, however it ends. `runs` promises that the outcomes
        are just those that the stage lacks of so many for each tuple.
        """
        self._require(stage)
        stored = sum(map(len, self._contents.outcomes.get(stage, ())))
        lacking = runs * len(self._contents.stages[stage].tuples) - stored
        if lacking >= max(2 * draft.STEP, _DRAFTED_SHARE * self._run_count()):
            self._drafting = stage, runs
        ended = threading.Event()
        failures: list[Exception] = []
        any_received = False

        def receive(outcomes: Outcomes) -> None:
            nonlocal any_received
            if len(outcomes):
                any_received = True
                self._received.append(Change(outcomes={stage: [outcomes]}, software=[_software()]))
            if failures:
                raise failures[0]

        def keep_saving() -> None:
            nap = min(self._save_seconds, _DRAFT_SECONDS) if self._drafting else self._save_seconds
            due = time.monotonic() + self._save_seconds
            try:
                while not ended.wait(nap):
                    if time.monotonic() >= due:
                        due = time.monotonic() + self._save_seconds
                        if any_received:
                            self.save()
                        if self._progress:
                            self._claim.announce(*self._progress)
                    self._advance_draft()
            except Exception as error:
                failures.append(error)

        saver = threading.Thread(target=keep_saving, name="mpiaco saver", daemon=True)
        saver.start()
        try:
            yield receive
        finally:
            with uninterrupted():
                ended.set()
                saver.join()
                try:
                    if any_received:
                        self.save()
                        # Only when the study has doubled, so that all merges together are linear.
                        doubled = self._shards and self._run_count() >= 2 * self._merged_runs
                        if doubled or self._draft:
                            self._merge()
                finally:
                    self._stop_drafting()
                    self._progress = None

    def save(self) -> None:
        """Put all changes on disk now, at a cost in proportion to their size."""
        with self._lock, uninterrupted():
            self._take_received()
            if self._unsaved is None:
                return
            if self._generation is None or not self._files_are_there():
                self._merge()
                return
            shard = self._shard(self._shards), self._unsaved, hdf.SHARD, self._generation
            try:
                self._write(*shard)
            except InputError:
                if not self._draft:
                    raise
                self._stop_drafting()  # It may hold the room that the shard needs.
                self._write(*shard)
            self._shards += 1
            self._unsaved = None
            few = _FEW_SHARDS * (10 if self._draft else 1)  # A merge would use up the draft.
            if self._shards >= max(few, self._merged_bytes // _BYTES_PER_SHARD):
                self._merge()

    def close(self) -> None:
        """Leave everything in the study file itself."""
        if self._received or self._unsaved or self._shards:
            self._merge()

    def _require(self, stage: str) -> None:
        if stage not in self._contents.stages:
            raise KeyError(f"{self.path} has no stage {stage!r}")

    def _change(self, change: Change) -> None:
        with self._lock, uninterrupted():
            self._take_received()
            self._stop_drafting()
            self._apply(change)

    def _apply(self, change: Change) -> None:
        self._contents.extend(change)
        self._unsaved = self._unsaved or Change()
        self._unsaved.extend(change)

    def _take_received(self) -> None:
        while self._received:
            self._apply(self._received.popleft())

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
            generation = secrets.token_hex(8)
            if not self._finish_draft(generation):
                self._sort(self._contents.outcomes)
                self._write(self.path, self._contents, hdf.STUDY, generation)
            self._generation, self._shards, self._unsaved = generation, 0, None
            self._merged_runs, self._merged_bytes = self._run_count(), self.path.stat().st_size
            self._sweep()

    def _sort(self, stages: Iterable[str]) -> None:
        for stage in stages:
            super().outcomes(stage)

    def _advance_draft(self) -> None:
        with self._lock:
            if not (self._drafting and self._generation):
                return
            self._take_received()
            if self._drafting[0] in self._contents.outcomes:
                try:
                    self._draft = self._draft or draft.Draft(
                        self.path, self._contents, *self._drafting
                    )
                    self._draft.advance()
                except Exception:  # Of disk or memory. The shards have it all, and need less.
                    self._stop_drafting()

    def _finish_draft(self, generation: str) -> bool:
        if not (self._draft and self._drafting):
            return False
        self._sort(self._contents.outcomes.keys() - {self._drafting[0]})
        try:
            self._draft.finish(generation, self._files_are_there)
        except Exception:  # A plain merge will succeed, or say what is wrong.
            return False
        finally:
            self._discard_draft()
        return True

    def _discard_draft(self) -> None:
        if self._draft:
            self._draft.discard()
            self._draft = None

    def _stop_drafting(self) -> None:
        self._discard_draft()
        self._drafting = None

    def _write(self, path: Path, change: Change, kind: str, generation: str) -> None:
        image = hdf.encode(change, kind, generation, self._contents.tallies())
        try:
            with replace_atomically(path, shard_folder(self.path)) as temporary:
                temporary.write_bytes(image)
                self._files_are_there()  # As late as can be.
        except OSError as error:
            raise InputError(
                f"Cannot save {self.path}: {error.strerror}. What was saved before is intact."
            ) from None

    def _sweep(self) -> None:
        """Remove merged shards, and the temporary files of a job that was killed."""
        folder = shard_folder(self.path)
        litter = [*folder.glob(f"{'[0-9a-f]' * 16}-*.h5"), *folder.glob(".*.tmp")]
        for path in litter:
            if not path.name.startswith(f"{self._generation}-"):
                path.unlink(missing_ok=True)


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"A name in a study is made of letters, digits and _.+-, unlike {name!r}.")
    return name


def _stored_tuples(tuples: Mapping[int, Parameters]) -> dict[int, Parameters]:
    return dict(zip(map(int, tuples), _as_stored(list(map(dict, tuples.values()))), strict=True))


def _as_stored(value: Any) -> Any:
    """A copy that is equal to what a reader will get."""
    return json.loads(hdf.to_json(value))


@functools.cache
def _software() -> dict[str, str]:
    from importlib import metadata

    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for name in ("mpiaco", "numpy", "numba", "llvmlite", "scipy", "SALib", "h5py", "mpi4py"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {"mpiaco": getattr(mpiaco, "__version__", "unknown")} | versions
