"""How much memory a job may take."""

import functools
from pathlib import Path


@functools.cache
def available_memory() -> int:
    """The bytes that are free, or fewer under the limit of a SLURM job or a container."""
    import psutil

    return min([int(psutil.virtual_memory().available), *cgroup_limits(Path("/"))])


def cgroup_limits(root: Path) -> list[int]:
    """The limits of this process's control group and of those above it, in version 1 or 2."""
    groups = root / "proc/self/cgroup"
    files = []
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controller, group = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
            own = Path(group.lstrip("/"))
            files += [root / "sys/fs/cgroup" / controller / up / name for up in (own, *own.parents)]
    limits = [file.read_text().strip() for file in files if file.exists()]
    return [int(limit) for limit in limits if limit != "max"]
