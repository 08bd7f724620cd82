"""Start MPICH ranks on this machine, with nothing listening beyond loopback.

    python -m mpiaco.parallel.local RANKS PROGRAM [ARGS]

MPICH's own launchers will not do. Hydra (mpirun) listens on every interface, and gforker exits 0
when a rank is killed. All that MPICH needs of a launcher is a table of keys and a barrier, which it
asks for in the PMI-1 wire protocol on an inherited socket.
"""

import contextlib
import ctypes
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence

from mpiaco.parallel.launch import loopback_only
from mpiaco.parallel.signals import STOP_SIGNALS

_PR_SET_PDEATHSIG = 1


def launcher(ranks: int) -> list[str]:
    """What to put before a command line to run it on `ranks` ranks."""
    return [sys.executable, "-m", __spec__.name, str(ranks)] if ranks > 1 else []


class _Job:
    def __init__(self, size: int) -> None:
        self._size, self._name = size, secrets.token_hex(8)
        self._ranks: dict[int, int] = {}
        """The rank of each living process."""
        self._processes: list[subprocess.Popen[bytes]] = []
        self._keys = {"PMI_process_mapping": f"(vector,(0,1,{size}))"}
        self._barrier = threading.Barrier(size)
        self._uses_mpi = False
        self._deserter: int | None = None
        self._finalized: set[int] = set()
        self._forwarded: set[int] = set()
        self._failure: int | None = None

    def run(self, command: Sequence[str]) -> int:
        lines = [self._start(rank, command) for rank in range(self._size)]
        for number in STOP_SIGNALS:
            signal.signal(number, lambda number, frame: self._forward(number))
        for rank, line in enumerate(lines):
            threading.Thread(target=self._serve, args=(rank, line), daemon=True).start()
        statuses = []
        while self._ranks:
            process, ending = os.wait()
            if process in self._ranks:
                statuses.append(os.waitstatus_to_exitcode(ending))
                self._note_exit(self._ranks.pop(process), statuses[-1])
        return max(statuses) if self._failure is None else self._failure

    def _start(self, rank: int, command: Sequence[str]) -> socket.socket:
        ours, theirs = socket.socketpair()
        place = {"PMI_FD": theirs.fileno(), "PMI_RANK": rank, "MPI_LOCALRANKID": rank}
        place |= {"PMI_SIZE": self._size, "MPI_LOCALNRANKS": self._size}
        environment = loopback_only() | {name: str(value) for name, value in place.items()}
        with theirs:
            theirs.set_inheritable(True)
            self._ranks[self._spawn(rank, command, environment)] = rank
        return ours

    def _spawn(self, rank: int, command: Sequence[str], environment: dict[str, str]) -> int:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL if rank else None,
            close_fds=False,  # An argument may be a shell's <(...).
            env=os.environ | environment,
            preexec_fn=_die_with_parent if sys.platform == "linux" else None,
        )
        self._processes.append(process)  # Or subprocess would reap it before we do.
        return process.pid

    def _note_exit(self, rank: int, status: int) -> None:
        if -status in self._forwarded:  # It had not yet begun to work, or had finished.
            self._fail(os.EX_TEMPFAIL)
        elif status < 0:
            self._fail(128 - status, f"Rank {rank} was killed by {signal.Signals(-status).name}.")
        elif rank not in self._finalized:
            if status:
                self._fail(status)
            self._deserter = rank
            self._check_all_present()

    def _check_all_present(self) -> None:
        if not self._uses_mpi or self._deserter is None:
            return
        if self._forwarded:
            self._fail(os.EX_TEMPFAIL)
        else:
            self._fail(1, f"Rank {self._deserter} exited while the job still needed it.")

    def _fail(self, status: int, message: str = "") -> None:
        if self._failure is None:
            self._failure = status
            if message:
                print(message, file=sys.stderr)
            self._forward(signal.SIGKILL)

    def _forward(self, number: int) -> None:
        self._forwarded.add(number)
        for process in list(self._ranks):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def _serve(self, rank: int, line: socket.socket) -> None:
        with contextlib.suppress(ConnectionError):
            for request in line.makefile():
                fields = dict(word.partition("=")[::2] for word in request.split())
                if answer := self._answer(rank, fields):
                    line.sendall(f"cmd={answer}\n".encode())

    def _answer(self, rank: int, request: dict[str, str]) -> str | None:
        match request["cmd"]:
            case "init":
                self._uses_mpi = True
                self._check_all_present()
                return "response_to_init pmi_version=1 pmi_subversion=1 rc=0"
            case "get_maxes":
                return "maxes kvsname_max=256 keylen_max=64 vallen_max=1024"
            case "get_appnum":
                return "appnum appnum=0"
            case "get_universe_size":
                return f"universe_size size={self._size}"
            case "get_my_kvsname":
                return f"my_kvsname kvsname={self._name}"
            case "put":
                self._keys[request["key"]] = request["value"]
                return "put_result rc=0 msg=success"
            case "get" if request["key"] in self._keys:
                return f"get_result rc=0 msg=success value={self._keys[request['key']]}"
            case "get":
                return "get_result rc=-1 msg=not_found value=unknown"
            case "barrier_in":
                self._barrier.wait()
                return "barrier_out"
            case "finalize":
                self._finalized.add(rank)
                return "finalize_ack"
            case "abort":
                self._fail(int(request["exitcode"]))
            case other:
                self._fail(1, f"MPI asked for {other!r}, which only its own mpirun offers.")
        return None


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    if len(sys.argv) < 3 or not sys.argv[1].isdigit() or not int(sys.argv[1]):
        sys.exit(__doc__)
    sys.exit(_Job(int(sys.argv[1])).run(sys.argv[2:]))
