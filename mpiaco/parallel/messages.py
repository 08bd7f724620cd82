"""What the ranks say to one another.

A run travels as one row of an array of `ROW`. Its parameters went ahead of it, in `Tasks`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from mpiaco.errors import InputError
    from mpiaco.outcomes import Outcomes
    from mpiaco.runs import Outcome, Parameters

ROW = [("task", "i8"), ("predicted", "f8"), ("index", "i8"), ("run", "i8"), ("seed", "u8")]

Task = tuple[int, "Parameters"]
"""A position in the list of solvers, and parameters for that solver."""

# From rank 0.


class Split(NamedTuple):
    """Form teams of this size."""

    size: int


class Packed(NamedTuple):
    """A pickle without its large read-only arrays, and the name and size of each of those."""

    rest: bytes
    arrays: list[tuple[str, int]]


class Solvers(NamedTuple):
    """Keep the solvers with these keys, and no others. `new` has those that the rank lacks."""

    keys: list[int]
    new: dict[int, Any] | Packed


class Tasks(NamedTuple):
    """What the rows will refer to."""

    tasks: Sequence[Task]


class Prepare(NamedTuple):
    """Get ready for the tasks, and answer `Ready`."""

    team_size: int
    copies: int
    """How many ranks of this node will work, or 0 if the node has been checked."""
    streaming: bool
    """Whether further runs depend on the outcomes, so that these must not wait."""


class Scatter(NamedTuple):
    """Take this many rows from the scatter among the leaders."""

    team_size: int
    rows: int


class Parcel(NamedTuple):
    """More runs, and those of their tasks that did not go ahead."""

    rows: "NDArray[Any]"
    tasks: dict[int, Task]


class Recall(NamedTuple):
    """Give back half of the runs not yet begun."""


class Halt(NamedTuple):
    """End the current run, and give back all others."""


class Finish(NamedTuple):
    """The collective is over."""

    result: Any
    error: Exception | None


# From a leader to its team.


class Run(NamedTuple):
    task: Task
    seed: int


# To rank 0.


class Fetch(NamedTuple):
    """Send the array of this name, which the node lacks."""

    name: str


class Ready(NamedTuple):
    error: "InputError | None"


class Report(NamedTuple):
    """What a team has done since its last report."""

    outcomes: "Outcomes | None"
    predicted: float
    """The predicted seconds of those outcomes."""
    begun: float
    """The predicted seconds of the part of its current run that is done."""
    returned: "NDArray[Any]"
    """Runs that the team will not make."""
    wanted: float | None
    """The predicted seconds of further work that it asks for."""
    answers_recall: bool
    cut_short: "list[Outcome]"
    error: Exception | None


class Signalled(NamedTuple):
    name: str
    collective: int
    """Which of the process's collectives the signal arrived in."""


# Between rank 0 and the others.


class Leaving(NamedTuple):
    """The sender's process is ending."""
