"""The next study file, written while a large stage runs, so that no rank waits for a merge.

The file has its runs in order. So a run joins the draft as soon as none before it is missing.
"""

import contextlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mpiaco.files import replace_atomically
from mpiaco.outcomes import Outcomes
from mpiaco.study.store import hdf
from mpiaco.study.store.claim import shard_folder
from mpiaco.study.store.contents import Change

STEP = 8192
"""The fewest runs that are worth adding."""


class Draft:
    """Each tuple of the stage will get runs 0 to `runs` - 1, once each.

    It sorts the stage's tables in `contents` as it goes. Nothing else may rearrange them.
    After an exception its columns may differ in length, so it can then only be discarded.
    """

    def __init__(self, path: Path, contents: Change, stage: str, runs: int) -> None:
        self._path, self._contents, self._stage, self._runs = path, contents, stage, runs
        self._indices = np.sort(np.fromiter(contents.stages[stage].tuples, np.int64))
        self._tables = contents.outcomes[stage]
        self._added_tables = self._added_runs = self._seen_runs = 0
        self._places: dict[Outcomes, Any] = {}
        """For each table that is still to add, the row of the whole stage for each of its runs."""
        self._stack, self._bytes = contextlib.ExitStack(), _Mirrored()
        self._temporary: Path | None = None
        self._image = hdf.Image(self._bytes)

    def advance(self) -> None:
        waiting = self._tables[self._added_tables :]
        runs = self._added_runs + sum(map(len, waiting))
        # A look costs in proportion to the runs that wait, so it needs its share of new ones.
        if runs < self._seen_runs + max(STEP, (runs - self._added_runs) // 16):
            return
        self._seen_runs = runs
        places = np.concatenate(list(map(self._places_of, waiting))) - self._added_runs
        made = np.zeros(len(places) + 1, bool)
        made[places[places < len(places)]] = True
        if (unbroken := int(made.argmin())) >= STEP:
            self._add(self._added_runs + unbroken)
            self._write()

    def finish(self, generation: str, confirm: Callable[[], object]) -> None:
        """Add all the rest, and take the study file's place unless `confirm` raises."""
        self._add(len(self._indices) * self._runs)
        self._image.finish(self._contents, hdf.STUDY, generation, self._contents.tallies())
        self._write()
        confirm()
        self._stack.close()

    def discard(self) -> None:
        with contextlib.suppress(Exception), self._stack:
            self._image.close()
            raise InterruptedError  # With any exception, the temporary file is removed.

    def _places_of(self, table: Outcomes) -> Any:
        if table not in self._places:
            tuples = np.searchsorted(self._indices, table.index)
            self._places[table] = tuples * self._runs + table.run
        return self._places[table]

    def _add(self, end: int) -> None:
        """Add the runs that come before this row."""
        taken, left = [], []
        for table in self._tables[self._added_tables :]:
            early = self._places_of(table) < end
            if not early.any():
                left.append(table)
                continue
            del self._places[table]
            if early.all():
                taken.append(table)
            else:
                taken.append(table.select(early))
                left.append(table.select(~early))
        if taken:
            # Step by step, so that no more than two copies are alive at once.
            self._tables[self._added_tables :] = [Outcomes.concatenate(taken), *left]
            del taken
            added = self._tables[self._added_tables] = self._tables[self._added_tables].sorted()
            self._image.append(self._stage, added)
            self._added_tables += 1
            self._added_runs += len(added)

    def _write(self) -> None:
        if not self._temporary:
            replacing = replace_atomically(self._path, shard_folder(self._path))
            self._temporary = self._stack.enter_context(replacing)
        self._bytes.update(self._temporary)


class _Mirrored(io.BytesIO):
    """Bytes that know which of them their copy on disk lacks."""

    def __init__(self) -> None:
        super().__init__()
        self._changed: list[slice] = []

    def write(self, data: Any) -> int:
        start, count = self.tell(), super().write(data)
        self._changed.append(slice(start, start + count))
        return count

    def update(self, copy: Path) -> None:
        with copy.open("r+b") as file, self.getbuffer() as whole:
            for part in self._changed:
                file.seek(part.start)
                file.write(whole[part])
            file.truncate(len(whole))
            os.fsync(file.fileno())
        self._changed.clear()
