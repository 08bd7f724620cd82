import contextlib
import csv
import gzip
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.errors import InputError
from mpiaco.problems import Instance, load_instance, read_tour

DATA = Path(__file__).parent / "data"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

POINTS = """NAME: three
TYPE: TSP
DIMENSION: 3
EDGE_WEIGHT_TYPE: EUC_2D
NODE_COORD_SECTION
1 0.5 0
2 30.5 0
3 30.5 40
EOF
"""
MATRIX = """DIMENSION: 3
EDGE_WEIGHT_TYPE: EXPLICIT
EDGE_WEIGHT_FORMAT: UPPER_ROW
EDGE_WEIGHT_SECTION
30 50
40
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tsplib") / "saved.tsp"


def load(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return load_instance(path)


def test_every_tsplib_instance_has_its_lengths_and_its_optimum(corpus):
    folder = corpus / "data" / "tsplib"
    canonical = dict(csv.reader((folder / "canonical_lengths.csv").read_text().splitlines()))
    instances = tours = 0
    for row in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        name, kind = row["name"], row["type"].lower()
        if name == "linhp318":
            continue
        instance = load_instance(folder / kind / f"{name}.{kind}")
        assert (instance.name, instance.size) == (name, int(row["dimension"]))
        assert (instance.metric, instance.symmetric) == (row["edge_weight_type"], kind == "tsp")
        assert instance.optimum == float(row["optimum"]), name
        assert instance.cost(np.arange(instance.size)) == float(canonical[name]), name
        instances += 1
        if (tour := folder / "tours" / f"{name}.opt.tour").exists():
            assert instance.cost(read_tour(tour, instance)) == instance.optimum, name
            tours += 1
    assert (instances, tours) == (129, 33)


def test_linhp318_is_refused_and_without_its_fixed_edge_is_lin318(corpus, path):
    original = corpus / "data" / "tsplib" / "tsp" / "linhp318.tsp"
    with pytest.raises(InputError, match="FIXED_EDGES_SECTION"):
        load_instance(original)
    freed = load(path, re.sub(r"FIXED_EDGES_SECTION\n.*\n-1\n", "", original.read_text()))
    assert (freed.optimum, freed.cost(np.arange(318))) == (42029, 119872)


@pytest.mark.parametrize(
    ("name", "shortest", "warning"),
    [
        ("rounds_to_zero", 0, "rounds distances to whole numbers"),
        ("half_rounding", 30, None),
        ("asymmetric_declared_tsp", 181, "asymmetric"),
        ("ragged_whitespace", 269, None),
    ],
)
def test_awkward_files_have_the_right_shortest_tour(name, shortest, warning, caplog):
    instance = load_instance(DATA / f"{name}.tsp")
    tours = ((0, *rest) for rest in itertools.permutations(range(1, instance.size)))
    assert min(map(instance.cost, tours)) == shortest
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + POINTS.replace("\n", "\r\n"),
        POINTS.lower(),
        POINTS.replace("\n", "\n\n").replace(":", " =\t"),
        "Three towns, in May\n" + POINTS + "Thanks!",
        POINTS.replace(".", ","),
        POINTS.replace(".", ",").replace(" ", ";").replace("\n", ";;\n"),
        POINTS.replace(" ", ","),
        POINTS.replace(" ", ", "),
        POINTS.replace("1 0.5 0\n", "").replace("EOF\n", "001 5e-1 -0"),
        POINTS.replace("\n1 ", "\n0 ").replace("\n2 ", "\n1 ").replace("\n3 ", "\n2 "),
        POINTS.replace("TYPE: TSP", "COMMENT: a\nCOMMENT: EOF\nTYPE: TSP (by hand)"),
        POINTS.replace("DIMENSION: 3\n", "").replace("EOF", "DIMENSION 3"),
    ],
)
def test_every_way_of_saving_gives_the_same_instance(path, text):
    assert load(path, text) == Instance.from_coordinates(
        [[0.5, 0], [30.5, 0], [30.5, 40]], "saved", "EUC_2D"
    )


def test_a_gzipped_file_is_read_and_named_after_itself(tmp_path):
    (tmp_path / "towns.tsp.gz").write_bytes(gzip.compress(POINTS.encode()))
    instance = load_instance(tmp_path / "towns.tsp.gz")
    assert (instance.name, instance.cost([0, 1, 2])) == ("towns", 120)


def test_three_dimensions_and_display_data(path):
    solid = load(path, POINTS.replace("2D", "3D").replace("0\n", "0 0\n").replace("40 0", "0 40"))
    assert solid.cost([0, 1, 2]) == 120
    drawn = load(path, MATRIX + "DISPLAY_DATA_SECTION\n1 1 2\n2 3 4\n3 5 6")
    assert drawn.display.tolist() == [[1, 2], [3, 4], [5, 6]]
    globe = Instance.from_coordinates([[52.3, 13.15]], metric="GEO")
    np.testing.assert_allclose(globe.display, [[13.25, 52.5]])


@seeded
@given(
    st.integers(1, 7),
    st.sampled_from(["UPPER", "LOWER"]),
    st.sampled_from(["", "_DIAG"]),
    st.sampled_from(["ROW", "COL"]),
    st.randoms(use_true_random=True),
)
def test_every_triangle_gives_the_matrix_however_it_is_wrapped(path, n, side, diag, by, random):
    half = np.triu([[random.randrange(1000) for _ in range(n)] for _ in range(n)], 1)
    matrix = half + half.T
    cells = [(i, j) if by == "ROW" else (j, i) for i in range(n) for j in range(n)]
    kept = [(i, j) for i, j in cells if (diag if i == j else (i < j) == (side == "UPPER"))]
    header = MATRIX.split("30")[0].replace("3", str(n)).replace("UPPER_ROW", f"{side}{diag}_{by}")
    text = header + "".join(str(matrix[cell]) + random.choice(" \n") for cell in kept)
    assert load(path, text) == Instance.from_matrix(matrix, "saved", own_units=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((DATA / "headerless.tsp").read_text(), "DIMENSION and EDGE_WEIGHT_TYPE missing"),
        ((DATA / "dimension_mismatch.tsp").read_text(), "DIMENSION 8 but 6 cities"),
        (POINTS.replace(": 3", ": 2"), "DIMENSION 2 but 3 cities"),
        (POINTS.replace(": 3", f": {10**12}"), "DIMENSION.*limit of 2,000,000"),
        (MATRIX.replace(": 3", f": {10**5}"), "DIMENSION.*limit of 20,000"),
        (MATRIX.replace(": 3", ": 20000"), "needs 199990000 weights"),
        (POINTS.replace(": 3", ": -3"), "DIMENSION '-3'"),
        (POINTS.replace("EOF", "DIMENSION: 4"), "line 9: DIMENSION is '4' here"),
        (POINTS.replace("TSP", "CVRP"), "TYPE is 'CVRP'"),
        (POINTS.replace("EUC_2D", "SPECIAL"), "EDGE_WEIGHT_TYPE 'SPECIAL'"),
        (POINTS.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "FIXED_EDGES_SECTION"),
        (POINTS.replace("EOF", "EDGE_WEIGHT_SECTION\n1 2 3"), "needs EDGE_WEIGHT_TYPE EXPLICIT"),
        (POINTS.replace("\n3 ", "\n2 "), "city 2 is repeated, and city 3 is missing"),
        (POINTS.replace("\n3 ", "\n7 "), "city 7 is not one of 1 to 3"),
        (POINTS.replace(" 40", ""), "line 8: expected a city's number and 2 coordinates"),
        (POINTS.replace("40", "4O"), "line 8: .*'4O' is not a number"),
        (POINTS.replace("40", "nan"), "city 3 is nan"),
        (MATRIX.replace("50", "1,050"), "line 5: .*may mean 1.050 or 1050"),
        (MATRIX.replace("40", "-40"), "row 2, column 3 is -40"),
        (MATRIX.replace("40", "nan"), "row 2, column 3 is nan"),
        (MATRIX.replace("UPPER_ROW", "FUNCTION"), "EDGE_WEIGHT_FORMAT 'FUNCTION'"),
        ("", "not a TSPLIB file"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named(path, text, message):
    with pytest.raises(InputError, match=rf"saved\.tsp.*{message}"):
        load(path, text)


@seeded
@given(st.sampled_from([POINTS, MATRIX]), st.integers(0, 110), st.text("019,;.:\n e-", max_size=4))
def test_a_damaged_file_gives_sound_distances_or_an_input_error(path, text, at, noise):
    with contextlib.suppress(InputError):
        distances = load(path, text[:at] + noise + text[at + 1 :]).distances()
        assert np.isfinite(distances).all()
        assert distances.min() == 0
