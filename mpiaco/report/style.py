"""The look of every figure, and how one becomes a file.

A figure is a function that returns what `new_figure` gave it. It is called inside the style, in
which no text is mathtext, so a name with dollar signs is drawn as it is.
"""

import io
import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib import font_manager, ticker
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from mpiaco.files import replace_atomically
from mpiaco.report.formats import figure_format

Drawing = Callable[[], Figure]

# Okabe and Ito's colours with Tol's red, which stay apart under colour blindness.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    "#0072b2",
    "#cc3311",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY, LIGHT = "#1f2933", "#7b8794", "#cbd2d9"

WIDTH = 8.0
DPI = 180

_FALLBACK_FONTS = ("Noto Sans CJK JP", "Noto Sans", "Arial Unicode MS", "Microsoft YaHei")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def new_figure(
    rows: int = 1, columns: int = 1, height: float = 3.2, width: float = WIDTH, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from `Figure.subplots`. Sizes are in inches."""
    figure = Figure((width, height), DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure, figure.subplots(rows, columns, **options)


def label(text: object, most: int = 28) -> str:
    """A user's name for something, on one line that is short enough to draw."""
    line = _UNPRINTABLE.sub(" ", str(text))
    return line if len(line) <= most else line[: most - 1] + "…"


def render(drawing: Drawing, *formats: str) -> list[bytes]:
    """Draw once, and give the bytes of a file in each format."""
    with matplotlib.style.context(["default", _style()]), warnings.catch_warnings():
        # A character that no installed font has is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = drawing()
        for axes in figure.axes:
            _without_mathtext(axes.xaxis)
            _without_mathtext(axes.yaxis)
        return [_encoded(figure, format) for format in formats]


def save_figure(drawing: Drawing, path: str | Path) -> None:
    """Write a figure as PNG, PDF or SVG, by the suffix of `path`."""
    (data,) = render(drawing, figure_format(path))
    with replace_atomically(path) as temporary:
        temporary.write_bytes(data)


def _encoded(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    if format == "png":
        FigureCanvasAgg(figure).print_png(file)  # `savefig` would draw it twice.
    else:
        figure.savefig(file, format=format, metadata=_UNDATED[format])
    figure.set_layout_engine("none")  # Further formats keep this layout.
    return file.getvalue()


def _without_mathtext(axis: Axis) -> None:
    """Matplotlib's own labels for logarithmic axes are mathtext."""
    if not isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
        return
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 100 * low:
        narrow = high < 5 * low
        axis.set_major_locator(
            ticker.MaxNLocator(5) if narrow else ticker.LogLocator(10, (1, 2, 5))
        )
    plain = low >= 1e-4 and high < 1e7
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}" if plain else _power(value))
    axis.set_minor_locator(ticker.NullLocator())


def _power(value: float) -> str:
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.2e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}·"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPT)}"


@cache
def _style() -> dict[str, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "text.parse_math": False,
        "text.color": INK,
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)],
        "font.size": 8.5,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.labelcolor": INK,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # Left to itself, Matplotlib measures every tick to place a title.
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-5, 8),
        "grid.color": "#e4e7eb",
        "grid.linewidth": 0.6,
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "xtick.labelsize": 7.5,
        "ytick.labelsize": 7.5,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "agg.path.chunksize": 10_000,
        "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
        "svg.hashsalt": "mpiaco",
    }
