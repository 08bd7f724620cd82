"""The time and the memory that a dense colony needs, from formulas."""

from mpiaco.colony.layout import Layout
from mpiaco.colony.settings import Settings
from mpiaco.errors import InputError
from mpiaco.memory import available_memory
from mpiaco.problems import Instance
from mpiaco.problems.instance import MAX_MATRIX_CITIES

_SEARCH_STEP = {"none": 0.0, "2-opt": 100e-9, "or-opt": 200e-9, "3-opt": 500e-9}


def iteration_seconds(settings: Settings, cities: int, known_tours: int = 0) -> tuple[float, float]:
    """The time to build an iteration's tours, which ranks can share, and the time for the rest."""
    layout = Layout.of(settings, cities)
    if layout.listed:
        step, edge = (6 + 0.5 * layout.width + 0.008 * cities) * 1e-9, 0.0
    else:
        step, edge = (4 + 0.04 * cities) * 1e-9, 1e-9
    step += _SEARCH_STEP[settings.local_search] + 10e-9 * (settings.algorithm == "acs")
    updating = layout.castes * cities * (50e-9 + cities * (edge + 1e-9 * known_tours))
    return (settings.ants + 4) * cities * step, updating


def check_fits(settings: Settings, instance: Instance, copies: int) -> None:
    """Refuse a colony that this machine cannot hold `copies` of."""
    each = Layout.of(settings, instance.size).bytes
    distances, memory = 8 * instance.size**2, available_memory()  # a node holds the distances once
    fitting = max(int((memory - distances) // (each - distances)), 0)
    if instance.size <= MAX_MATRIX_CITIES and copies <= fitting:
        return
    need = f"{settings.algorithm} on {instance.size:,} cities needs {each / 1e9:.1f} GB a rank"
    cure = "use --algorithm focused, whose memory is linear in the cities"
    if instance.size > MAX_MATRIX_CITIES:
        raise InputError(f"{need}, and is limited to {MAX_MATRIX_CITIES:,} cities: {cure}")
    if fitting:
        cure = f"run at most {fitting} on this machine, or {cure}"
    raise InputError(f"{need}; {copies} would not fit in {memory / 1e9:.1f} GB: {cure}")
