import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.errors import InputError
from mpiaco.problems import Instance, load_instance, read_tour, write_tour

SQUARE = Instance.from_coordinates([[0, 0], [0, 10], [10, 10], [10, 0]], "square\nEOF")


def test_a_written_tour_is_tsplib_and_reads_back(tmp_path):
    instance, path = load_instance("berlin52"), tmp_path / "best.tour"
    write_tour(path, instance, instance.optimal_tour)
    assert "Length = 7542\nTYPE : TOUR\nDIMENSION : 52\nTOUR_SECTION\n1\n49\n" in path.read_text()
    tour = read_tour(path, instance)
    assert tour.dtype == np.int32
    assert tour.tolist() == instance.optimal_tour.tolist()


def test_a_name_cannot_break_the_file(tmp_path):
    write_tour(tmp_path / "t", SQUARE, [0, 2, 1, 3])
    assert read_tour(tmp_path / "t", SQUARE).tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize(
    "text",
    ["tour_section\n1 3\n2 4 -1\n-1\n", "TOUR_SECTION 1 3 2 4\nEOF", "0,2,1,3", "1, 3, 2, 4, 1"],
)
def test_tours_are_read_as_other_programs_write_them(tmp_path, text):
    (tmp_path / "t").write_text(text)
    assert read_tour(tmp_path / "t", SQUARE).tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3", "the tour has 3 cities"),
        ("1 2 3 3", "city 3 is repeated, and city 4 is missing"),
        ("1 2 3 5", "city 5 is not one of 1 to 4"),
        ("1 2 3 3.5", r"city 3\.5"),
        ("TOUR_SECTION\n1 2 3 4 -1\n1 3 2 4 -1", "more than one tour"),
        ("NODE_COORD_SECTION\n1 2 3 4", "TOUR_SECTION missing"),
    ],
)
def test_a_bad_tour_is_refused(tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=message):
        read_tour(tmp_path / "t", SQUARE)


NAMED = SQUARE.with_names(["Mill, upper", "Åby", "Quay 2", "=A1"])
NUMBERED = SQUARE.with_names([4, 3, 2, 1])


@pytest.mark.parametrize("suffix", [".tour", ".txt", ".csv"])
@pytest.mark.parametrize("open", [False, True])
@pytest.mark.parametrize("instance", [SQUARE, NAMED, NUMBERED])
def test_each_form_reads_back(tmp_path, instance, open, suffix):
    instance, path = instance.with_ends(open=open), tmp_path / f"route{suffix}"
    write_tour(path, instance, [2, 0, 1, 3])
    assert read_tour(path, instance).tolist() == [2, 0, 1, 3]


@pytest.mark.parametrize(
    "text",
    [
        "Monday\n\nmill,  upper\nQUAY 2\nÅby\n=A1\n",
        '"Mill, upper",Quay 2,Åby,=A1',
        "Mill, upper -> Quay 2 -> Åby -> =A1 -> Mill, upper",
        "Stop;Notes\nMill, upper;x\nQuay 2\nÅby;\n'=A1;y",
        "name;order\nÅby;3\nMill, upper;1\n=A1;4\nQuay 2;2",
        ",city\n0,1\n1,3\n2,2\n3,4",
        "Tour of week 12\n[0, 2, 1, 3]",
    ],
)
def test_routes_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    assert read_tour(tmp_path / "t", NAMED).tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Åby\nQuay\n=A1", "(?s)line 2: .* no city named 'Quay'; did you mean 'Quay 2'"),
        ("Åby\n=A1\nQuay 2\n=A1", "line 4: .*'=A1' was visited on line 2"),
        ("Åby\n=A1\nQuay 2", "leaves out Mill, upper"),
    ],
)
def test_a_bad_route_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_tour(tmp_path / "t", NAMED)


NAMES = ["Ash", "ash", "Mill, upper", "Åby", "3", "1", "0", "-1", "=A1", '"Elms"', "a;b", "name"]
NAMES += ["12 Elm", "EOF", "order", "A -> B", "1,5", "#7", "x"]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=6),
    st.sampled_from([".csv", ".txt", ".tour"]),
    st.booleans(),
    st.data(),
)
def test_any_route_reads_back_whatever_the_names(tmp_path_factory, names, suffix, is_path, data):
    points = np.arange(2 * len(names)).reshape(-1, 2)
    instance = Instance.from_coordinates(points).with_names(names).with_ends(open=is_path)
    route = data.draw(st.permutations(range(len(names))))
    path = tmp_path_factory.getbasetemp() / f"route{suffix}"
    write_tour(path, instance, route)
    assert read_tour(path, instance).tolist() == route
