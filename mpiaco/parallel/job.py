"""Collective calls: rank 0 runs a function while the other ranks serve it."""

import atexit
import functools
import sys
import threading
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

from mpiaco.errors import InputError, Stopped
from mpiaco.parallel import launch, signals
from mpiaco.parallel.launch import World, abort
from mpiaco.parallel.mailbox import Mailbox, wait_until
from mpiaco.parallel.messages import Finish, Leaving, Signalled
from mpiaco.parallel.pulse import Pulse

if TYPE_CHECKING:
    from mpiaco.parallel.teams import Formation

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Link:
    """A process's connection to the others, which lasts from one collective to the next."""

    def __init__(self, here: World) -> None:
        self.world = here
        self.mailbox = Mailbox(here)
        self.pulse = Pulse(here)
        self.formations: dict[int, Formation] = {}
        self.collectives = 0
        self._signal_told = 0

    def take(self) -> tuple[int, Any] | None:
        """The next message about runs. Those about signals and exits are dealt with here."""
        self.tell_of_signal()
        while letter := self.mailbox.take():
            sender, message = letter
            if isinstance(message, Leaving):
                abort(f"rank {sender} exited while the job still needed it.")
            if not isinstance(message, Signalled):
                break
            if message.collective == self.collectives:
                signals.note(message.name)
        return letter

    def assemble(self) -> None:
        """Wait for all ranks before a blocking call, which would spin and overlook an exit."""
        if self.world.comm is not None:
            barrier = self.world.comm.Ibarrier()
            wait_until(lambda: not self.take() and barrier.Test())

    def has_news(self) -> bool:
        self.tell_of_signal()
        return self.mailbox.has_mail()

    def tell_of_signal(self) -> None:
        if signals.state.name and self.world.rank and self._signal_told != self.collectives:
            self._signal_told = self.collectives
            self.mailbox.send([0], Signalled(signals.state.name, self.collectives))

    def leave(self) -> None:
        """Say so at exit: a rank that waits for this one must end the job instead of hanging."""
        if sys.modules["mpi4py.MPI"].Is_finalized():
            return
        others = {0} if self.world.rank else set(range(1, self.world.size))
        with signals.stop_signals():
            self.mailbox.send(others, Leaving())
            while others:
                sender, message = self.mailbox.wait()
                if isinstance(message, Leaving):
                    others.remove(sender)
            wait_until(self.mailbox.all_sent)
            self.pulse.stop()


class Job:
    """Rank 0's state during one collective."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.executor: Any = None


class _Current(threading.local):
    job: Job | None = None


current = _Current()


def world() -> World:
    """The ranks of this job. The first call starts MPI, so every rank must make it."""
    here = launch.start()
    if here.size > 1:
        _shared_link()  # From now on, a rank that exits early is noticed.
    return here


def collective(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Every rank calls the function. Rank 0 alone runs it, while the others serve `execute`.

    Its result, `InputError` or `Stopped` then appears on every rank. Any other exception ends a
    job of several ranks with its message. A nested call is an ordinary call.
    """

    @functools.wraps(function)
    def on_every_rank(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if current.job:
            return function(*args, **kwargs)
        with signals.stop_signals():
            here = world()
            link = _shared_link() if here.size > 1 else Link(here)
            link.collectives += 1
            current.job, link.pulse.listening = Job(link), True
            try:
                body = functools.partial(function, *args, **kwargs)
                finish = _serve(link) if here.rank else _lead(link, body)
            except BaseException:
                fail(here)
            finally:
                current.job, link.pulse.listening = None, False
        if finish.error:
            raise finish.error
        return finish.result

    return on_every_rank


def fail(here: World) -> NoReturn:
    """End the job with the exception being handled. One process just raises it again."""
    if here.size == 1:
        raise
    abort(traceback.format_exc())


@functools.cache
def _shared_link() -> Link:
    link = Link(launch.start())
    atexit.register(link.leave)
    return link


def _lead(link: Link, body: Callable[[], Any]) -> Finish:
    try:
        with signals.interruptible():
            finish = Finish(body(), None)
        link.take()
        if signals.state.name and not signals.state.raised:
            raise signals.stopped()
    except (InputError, Stopped) as error:
        finish = Finish(None, error)
    except Exception:
        if not signals.state.raised:
            raise
        # A library that Stopped passed through, such as an import, may have wrapped it.
        if not _caused_by_stop(sys.exception()):
            raise
        finish = Finish(None, signals.stopped())
    link.mailbox.send(range(1, link.world.size), finish)
    wait_until(link.mailbox.all_sent)
    return finish


def _caused_by_stop(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, Stopped) or _caused_by_stop(error.__cause__))


def _serve(link: Link) -> Finish:
    from mpiaco.parallel.worker import Worker

    return Worker(link).serve()
