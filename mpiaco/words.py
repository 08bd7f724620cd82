"""Numbers and names in words, for the terminal and for the report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

_FEW = 5


def number(value: object, digits: int = 4) -> str:
    """A float to `digits` figures, or to its last whole digit if that is more. Others as text."""
    if not isinstance(value, float):
        return "-" if value is None else str(value)
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e16 else f"{value:.{digits}g}"


def chance(p: float) -> str:
    """To three figures, but never rounded up to certainty."""
    return ">0.999" if 0.9995 <= p < 1 else f"{p:.3g}"


def interval(figures: Iterable[float]) -> str:
    """An estimate, then its lower and upper ends."""
    return "{} [{}, {}]".format(*map(chance, figures))


def spelled(parameters: Mapping[str, object]) -> str:
    """Each name and its value."""
    return ", ".join(f"{name} {number(value)}" for name, value in parameters.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:_FEW]) + f" and {len(names) - _FEW:,} more" * (len(names) > _FEW)


def duration(seconds: float) -> str:
    """A span of time, in the unit that suits it."""
    if seconds < 10:
        return f"{seconds:.2g} s" if seconds >= 0.001 else "0 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    if seconds < 100 * 3600:
        return f"{seconds / 3600:.1f} h"
    days = seconds / 86400
    return f"{days:.0f} days" if days < 1000 else f"{days / 365.25:.2g} years"


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        while seen[name]:
            seen[name] += 1
            name = f"{name} #{seen[name]}"
        seen[name] = 1
        found.append(name)
    return found
