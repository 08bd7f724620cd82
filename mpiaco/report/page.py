"""Write sections as one self-contained HTML file, and their figures and tables as files too."""

import base64
import itertools
import re
import struct
from collections.abc import Iterator, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from typing import Any

from mpiaco.files import replace_atomically
from mpiaco.report.blocks import Block, Cards, Facts, Headline, Note, Plot, Section, Table
from mpiaco.report.formats import column
from mpiaco.report.style import DPI, render
from mpiaco.tables import write_table

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PIXELS_AN_INCH = 115
_MOST_ROWS = 500
_LONG_TEXT = 30


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    folder: Path | None = None,
    figures: str = "png",
) -> list[Path]:
    """Write the page. With a `folder`, write the figures and tables there, and return those."""
    writer = _Writer(folder, figures)
    body = "\n".join(
        f'<section id="s{place}">\n<h2>{escape(section.title)}</h2>\n'
        + "\n".join(map(writer.html, section.blocks))
        + "\n</section>"
        for place, section in enumerate(sections)
    )
    links = "".join(
        f'<a href="#s{place}">{escape(section.title)}</a>' for place, section in enumerate(sections)
    )
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    page = f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>
<nav>{links}</nav>
<main>
{body}
</main>
</body>
</html>
"""
    with replace_atomically(path) as temporary:
        temporary.write_text(page, "utf-8", errors="replace")
    return writer.written


class _Writer:
    """Turns blocks into HTML, numbering the figures and tables and saving each as it goes."""

    def __init__(self, folder: Path | None, format: str) -> None:
        self.folder, self.format = folder, format
        self.written: list[Path] = []
        self._figures, self._tables = itertools.count(1), itertools.count(1)

    def html(self, block: Block) -> str:
        match block:
            case str():
                return f"<p>{escape(block)}</p>"
            case Headline(text):
                return f'<p class="headline">{escape(text)}</p>'
            case Note(text):
                return f'<p class="note">{escape(text)}</p>'
            case Cards(cards):
                card = "<div><span>{}</span><strong>{}</strong><small>{}</small></div>"
                parts = (card.format(*map(escape, each)) for each in cards)
                return f'<div class="cards">{"".join(parts)}</div>'
            case Facts(facts):
                parts = (f"<dt>{escape(k)}</dt><dd>{_listed(v)}</dd>" for k, v in facts.items())
                return f"<dl>{''.join(parts)}</dl>"
            case Plot():
                return self._figure(block)
            case Table():
                return self._table(block)

    def _figure(self, figure: Plot) -> str:
        images = render(figure.drawing, *dict.fromkeys(["png", self.format]))
        name = ""
        if self.folder:
            name = f"{figure.name}.{self.format}"
            self.written.append(self.folder / name)
            with replace_atomically(self.folder / name) as temporary:
                temporary.write_bytes(images[-1])
        pixels = struct.unpack(">II", images[0][16:24])
        width, height = (round(each * _PIXELS_AN_INCH / DPI) for each in pixels)
        caption = _caption(f"Figure {next(self._figures)}", figure.caption, name)
        return (
            f'<figure><img alt="{escape(figure.caption)}" width="{width}" height="{height}" '
            f'src="data:image/png;base64,{base64.b64encode(images[0]).decode()}">\n'
            f"{caption}</figure>"
        )

    def _table(self, table: Table) -> str:
        name = ""
        if self.folder:
            name = f"{table.name}.csv"
            self.written.append(self.folder / name)
            write_table(self.folder / name, *_flattened(table))
        caption = _caption(f"Table {next(self._tables)}", table.caption, name)
        rows = "\n".join(_rows(table))
        more, count = "", len(table.rows)
        if count > table.shown:
            part = f"The first {_MOST_ROWS} of" if count > _MOST_ROWS else "All"
            more = f"<details><summary>{part} {count:,} rows</summary></details>"
        return (
            f'<figure>{caption}\n<div class="scroll"><table>\n{rows}\n</table></div>{more}</figure>'
        )


def _flattened(table: Table) -> tuple[list[str], Iterator[list[object]]]:
    """The header and rows for a file, in which a missing number is an empty cell."""
    columns = range(len(table.header))
    wide = [any(isinstance(row[i], tuple) for row in table.rows) for i in columns]

    def cells(row: Sequence[Any]) -> list[object]:
        parts = ((row[i] or (None,) * 3) if wide[i] else (row[i],) for i in columns)
        return [cell if cell == cell else None for part in parts for cell in part]

    ends = [("", " low", " high") if each else ("",) for each in wide]
    return [table.header[i] + end for i in columns for end in ends[i]], map(cells, table.rows)


def _rows(table: Table) -> Iterator[str]:
    """A column that has no value at all is left to the file."""
    rows = table.rows[:_MOST_ROWS]
    columns = []
    for place, name in enumerate(table.header):
        cells = [row[place] for row in rows]
        if not cells or any(cell is not None for cell in cells):
            longest = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
            kind = f' class="text{" long" * (longest > _LONG_TEXT)}"' if longest else ""
            digits = 7 if name in table.exact else 4
            texts = column(cells[: table.shown], digits) + column(cells[table.shown :], digits)
            own = (f"<td{kind}>{escape(text)}</td>" for text in texts)
            columns.append([f"<th{kind}>{escape(name)}</th>", *own])
    for place, row in enumerate(zip(*columns, strict=True), -1):
        kinds = " ".join(["marked"] * (place in table.marked) + ["more"] * (place >= table.shown))
        yield (f'<tr class="{kinds}">' if kinds else "<tr>") + "".join(row) + "</tr>"


def _listed(text: str) -> str:
    """A line breaks between the items of a list, sooner than within one."""
    return " ".join(f"<span>{escape(item)}</span>" for item in re.split(r"(?<=[,;]) ", text))


def _caption(heading: str, text: str, file: str) -> str:
    name = f" <code>{escape(file)}</code>" if file else ""
    return f"<figcaption><b>{heading}.</b> {escape(text)}{name}</figcaption>"
