"""Start-up: which ranks there are, on which nodes, and how the job ends when one of them fails."""

import contextlib
import functools
import importlib.util
import logging
import math
import os
import re
import shutil
import signal
import socket
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from mpiaco.errors import InputError

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# Not SLURM_NTASKS: a batch script has that, and may run one process.
_LAUNCHED_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_LAUNCHED_RANKS = ("PMI_RANK", "PMIX_RANK", "PMI_ID", "PALS_RANKID")
_ABORT_SECONDS = 5


@dataclass(frozen=True)
class World:
    """This process's place in the job."""

    rank: int = 0
    size: int = 1
    nodes: tuple[tuple[int, ...], ...] = ((0,),)
    """The ranks of each node."""
    cores: int = 1
    """How many ranks can compute at the same moment."""
    comm: Any = field(default=None, repr=False, compare=False)
    """Our own copy of COMM_WORLD, if there are several ranks."""
    hosts: tuple[str, ...] = field(default=(), compare=False)
    """The name of each node, if there are several ranks."""


def limit_threads() -> None:
    """Give each rank one thread. This takes effect only before NumPy and numba are imported."""
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def is_leader() -> bool:
    """Whether this is rank 0. It asks the launcher, so that `--help` need not start MPI."""
    names = ("OMPI_COMM_WORLD_RANK", *_LAUNCHED_RANKS, "SLURM_PROCID")
    return next((os.environ[name] for name in names if name in os.environ), "0") == "0"


def loopback_only() -> dict[str, str]:
    """The settings that keep MPI's network layers, libfabric and UCX, off all other interfaces."""
    names = ("FI_SOCKETS_IFACE", "FI_TCP_IFACE", "UCX_NET_DEVICES")
    return dict.fromkeys(names, socket.if_indextoname(1))


@functools.cache
def start() -> World:
    """Start MPI, unless no launcher started this process."""
    variable = next((name for name in _LAUNCHED_SIZES if os.environ.get(name, "").isdigit()), None)
    launched = int(os.environ[variable]) if variable else 1
    unknown_launcher = not variable and any(name in os.environ for name in _LAUNCHED_RANKS)
    if launched == 1 and not unknown_launcher and "mpi4py.MPI" not in sys.modules:
        return _one_process()

    if variable == "OMPI_COMM_WORLD_SIZE" and ".mpich." in _extension():
        # MPICH would abort as it starts, with words that name no remedy.
        raise InputError(
            "Open MPI's mpirun started this program, but mpi4py loads MPICH: the launcher does not "
            "match the MPI library. Use MPICH's mpirun, which mpiaco[mpich] puts beside Python, "
            "or `pip uninstall mpich` to use Open MPI."
        )
    neighbours = int(os.environ.get("MPI_LOCALNRANKS", "0"))
    if neighbours == launched:
        os.environ.update(loopback_only() | dict(os.environ))
    if neighbours > _usable(_cpus(0) | _cpus(os.getppid())):
        os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"An MPI launcher started this program, but no MPI library loads "
            f"({str(error).splitlines()[0]}). Load your MPI module, or install mpiaco[mpich]."
        ) from None
    if not MPI.Is_initialized():
        MPI.Init_thread()
    if MPI.COMM_WORLD.size > 1:
        return _survey(MPI.COMM_WORLD.Dup())
    if launched > 1:
        raise InputError(
            f"The launcher started {launched} processes ({variable}), but {MPI.get_vendor()[0]} "
            "sees each alone: the launcher does not match the MPI library. Use the library's own "
            "mpirun, or srun with --mpi=pmi2 (MPICH) or --mpi=pmix (Open MPI)."
        )
    return World()


def abort(message: str, status: int = 1) -> NoReturn:
    """End every rank, since the others would wait for this one for ever."""
    here = start()
    with contextlib.suppress(OSError):
        os.write(2, f"Rank {here.rank}: {message.rstrip()}\n".encode(errors="replace"))
    time.sleep(0.2)  # The launcher drops output that it has not yet forwarded.
    signal.alarm(_ABORT_SECONDS)  # Abort itself may wait for a launcher that is out of reach.
    here.comm.Abort(status)
    os._exit(status)


def _extension() -> str:
    """The name of mpi4py's module for the MPI library that it finds, if any. Nothing is started."""
    try:
        spec = importlib.util.find_spec("mpi4py.MPI")
    except (ImportError, RuntimeError):
        return ""
    return Path(spec.origin).name if spec and spec.origin else ""


def _one_process() -> World:
    # To look for the library is to load it, which takes a tenth of a brief command's time.
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if not any(shutil.which(name, path=folders) for name in ("mpiexec", "mpirun", "srun")):
        logging.getLogger("mpiaco").info(
            "No MPI launcher was found, so this runs as one process. "
            "Install mpiaco[mpich] to use more cores."
        )
    return World()


def _survey(comm: Any) -> World:
    from mpi4py import MPI

    from mpiaco import shared

    node = comm.Split_type(MPI.COMM_TYPE_SHARED, key=comm.rank)
    neighbours = node.gather((comm.rank, _cpus(0)))
    shared.join(node.bcast(None if node.rank else shared.new_directory()))
    node.Free()
    summary = None
    if neighbours:
        _unlink_mpich_memory()
        ranks, cpus = zip(*neighbours, strict=True)
        summary = ranks, min(len(ranks), _usable(set().union(*cpus))), socket.gethostname()
    nodes, cores, hosts = zip(*filter(None, comm.allgather(summary)), strict=True)
    return World(comm.rank, comm.size, nodes, sum(cores), comm, hosts)


def _unlink_mpich_memory() -> None:
    """All neighbours have mapped it by now. MPICH 5 would leave the file behind after a kill.

    Its name follows from the SLURM job's, so the requeued job would then fail to start.
    """
    if sys.platform == "linux":
        mapped = Path("/proc/self/maps").read_text(errors="replace")
        for name in re.findall(r"/dev/shm/mpich_shm_\w+$", mapped, re.MULTILINE):
            Path(name).unlink(missing_ok=True)


def _cpus(process: int) -> set[int]:
    if sys.platform == "linux":
        return os.sched_getaffinity(process)
    return set(range(os.cpu_count() or 1))


def _usable(cpus: set[int]) -> int:
    """The number of `cpus`, or a container's quota if that is less."""
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return len(cpus)
    return min(len(cpus), math.ceil(quota / period))
