"""Any instance, saved in any way, reads back as itself; and no text breaks the reader."""

import contextlib
import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.errors import InputError
from mpiaco.problems import Instance

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

WORDS = ["Ash", "Mill, upper", "Åby", "Quay 2", "NA", 'The "Elms"', "a;b", "x", "y", "To", "12 Elm"]
names = st.lists(st.sampled_from(WORDS), min_size=3, max_size=7, unique=True)
lengths = st.integers(1, 10**6).map(lambda hundredths: hundredths / 100)


@st.composite
def savers(draw):
    delimiter, mark = draw(st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]))
    case = draw(st.sampled_from([str, str.upper, str.title]))
    title = draw(st.sampled_from([[], [["Round 12"]], [["Week 3, north"], []]]))
    gap = draw(st.sampled_from([[], [[]], [["", "", ""]]]))
    bom, end = draw(st.sampled_from(["", "\ufeff"])), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    trailing = draw(st.sampled_from([[], [""]]))

    def save(rows, header=None):
        rows = [[c if isinstance(c, str) else str(c).replace(".", mark) for c in r] for r in rows]
        rows = [*title, list(map(case, header or [])), *rows[:1], *gap, *rows[1:], *gap]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
        writer.writerows(row + trailing for row in rows)
        return bom + text.getvalue()

    return save


@st.composite
def matrices(draw):
    labels = draw(names)
    cells = st.lists(lengths | st.just(np.inf), min_size=49, max_size=49)
    matrix = np.reshape(draw(cells), (7, 7))[: len(labels), : len(labels)]
    np.fill_diagonal(matrix, 0)
    return labels, matrix


@seeded
@given(savers(), names, st.data(), st.permutations(range(4)))
def test_stops(load, save, labels, data, order):
    points = [data.draw(st.tuples(lengths, lengths)) for _ in labels]
    rows = [[name, *xy, "ring, then wait"] for name, xy in zip(labels, points, strict=True)]
    header, *rows = ([row[i] for i in order] for row in [["name", "x", "y", "notes"], *rows])
    instance = load(save(rows, header))
    assert (instance, instance.names) == (Instance.from_coordinates(points, "saved"), (*labels,))


@seeded
@given(savers(), matrices(), st.booleans(), st.sampled_from(["full", "upper", "lower"]))
def test_matrices(load, save, labelled, has_labels, part):
    labels, matrix = labelled
    if part != "full":
        matrix = np.triu(matrix) + np.triu(matrix).T
    rows = matrix.tolist()
    for i, row in enumerate(rows):
        rows[i] = {"full": row, "upper": [""] * i + row[i:], "lower": row[: i + 1]}[part]
    if has_labels:
        rows = [["", *labels], *([name, *row] for name, row in zip(labels, rows, strict=True))]
    instance = load(save(rows))
    assert instance == Instance.from_matrix(matrix, "saved")
    assert instance.names == ((*labels,) if has_labels else None)


@seeded
@given(savers(), matrices())
def test_edges(load, save, labelled):
    labels, matrix = labelled
    rows = [[labels[a], labels[b], matrix[a, b]] for a, b in np.ndindex(matrix.shape) if a != b]
    instance = load(save(rows, ["source", "destination", "distance"]))
    assert (instance, instance.names) == (Instance.from_matrix(matrix, "saved"), (*labels,))


PIECES = [*',,,;\t \n\n\n"-.', "0", "1", "2", "7.5", "inf", "1e999", "A", "B", "x", "y", "°"]
HEADERS = ["", "x,y\n", "name,lat,lon\n", "from,to,distance,trail\n", ",A,B\n"]


@settings(seeded, max_examples=300)
@given(st.sampled_from(HEADERS), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_an_instance_or_an_input_error(load, header, pieces):
    with contextlib.suppress(InputError):
        assert (load(header + "".join(pieces)).distances() >= 0).all()


@pytest.mark.parametrize("part", ["full", "upper", "packed", "lower", "below"])
@pytest.mark.parametrize("label", [None, "Stop {}", "{}"])
def test_a_matrix_may_be_larger_than_the_sample_that_shows_its_layout(load, part, label):
    matrix = np.triu(np.random.default_rng(0).integers(1, 999, (130, 130)), 1)
    rows = []
    for i, row in enumerate((matrix + matrix.T).astype(str).tolist()):
        parts = {"upper": [""] * i + row[i:], "packed": row[i:], "lower": row[: i + 1]}
        rows.append({"full": row, "below": row[:i], **parts}[part])
    if label:
        names = list(map(label.format, range(130)))
        rows = [["", *names], *([name, *row] for name, row in zip(names, rows, strict=True))]
    instance = load("\n".join(map(",".join, rows)))
    np.testing.assert_array_equal(instance.distances(), matrix + matrix.T)
