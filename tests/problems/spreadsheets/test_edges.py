import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance, load_instance
from mpiaco.problems.spreadsheets import write_edges

HEADER = "source,destination,distance\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (HEADER + "A,B,5\nB,C,3\nC,A,7", "ABC"),
        (HEADER + "A,A,\nA,B,5\nB,A,5\nB,C,3\nC,A,7\nA,B,5", "ABC"),
        ("A,B,5\nB,C,3\nC,A,7", "ABC"),
        (HEADER + "\u00c5,B,5\nB,C,3\nC,A\u030a,7", "\u00c5BC"),
        ("Road;Distance (km);To;From;Minutes\nr;5;B;A;1\ns;3;C;B;1\nt;7;A;C;1", "ABC"),
        ("source,target,weight\n10,2,7\n2,9.0,5\n9,10,3", ("2", "9", "10")),
        ("source,destination,distance,pheromones\nA,B,5,\nB,C,3,\nC,A,7,", "ABC"),
    ],
)
def test_an_edge_serves_both_ways(load, text, names):
    instance = load(text)
    assert instance.distances().tolist() == [[0, 5, 7], [5, 0, 3], [7, 3, 0]]
    assert (instance.names, instance.trails) == (tuple(names), None)


def test_the_way_back_may_have_its_own_row(load):
    instance = load("source,destination,distance,pheromones\nA,B,5,1\nB,A,6,2\nB,C,3,4\nC,B,inf,0")
    assert instance.distances().tolist() == [[0, 5, np.inf], [6, 0, 3], [np.inf, np.inf, 0]]
    assert instance.trails.tolist() == [[0, 1, 0], [2, 0, 4], [0, 0, 0]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,B,5\nB,C,3\nA,B,6", "line 4: distance '6' differs from line 2"),
        ("A,B,5\nB,,3", "line 3: destination is empty"),
        ("A,B,5\nB,C,", "line 3: distance is empty"),
        ("A,B,-5", "line 2: distance '-5' is not a number from 0"),
        ("Ash,Elm,5\nelm,Fir,3", "line 3: source 'elm' may be 'Elm'"),
        ("Ash,Elm,5\n\uff25lm,Fir,3", "line 3: source .* may be 'Elm'"),
        ("".join(f"{i},{i + 1},1\n" for i in range(20_000)), "limit of 20,000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named_with_its_line(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(HEADER + rows)


@pytest.mark.parametrize("directed", [False, True])
def test_written_edges_read_back_to_the_same_bits(tmp_path, directed):
    distances, trails = np.random.default_rng(0).random((2, 5, 5))
    distances[3, 2], trails[3, 2] = np.inf, 0
    if not directed:
        distances, trails = distances + distances.T, trails * trails.T
    instance = Instance.from_matrix(distances, "edges").with_names(["=A", "B, b", "Å", "-1", "x"])
    write_edges(tmp_path / "edges.csv", instance, trails)
    back = load_instance(tmp_path / "edges.csv")
    assert (back, back.names) == (instance.with_trails(trails), instance.names)
    assert len((tmp_path / "edges.csv").read_text().splitlines()) == 1 + (20 if directed else 9)
