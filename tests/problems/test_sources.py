import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance, from_record, load_instance, to_record
from mpiaco.problems.positions import positions
from mpiaco.problems.sources import WithEnds


def test_an_array_is_points_or_a_matrix_by_its_shape():
    assert load_instance(np.array([[0, 0], [0.3, 0], [0.3, 0.4]])).cost([0, 1, 2]) == 1.2
    assert load_instance([[0, 17], [29, 0]]).cost([0, 1]) == 46
    assert load_instance([[0, 0], [3, 4]]).cost([0, 1]) == 10
    assert not load_instance(np.ma.masked_equal([[0, 1, 2], [1, 0, -1], [2, 3, 0]], -1)).complete


@pytest.mark.parametrize("source", [7, None, np.ones(3), np.ones((4, 3)), {"a": 1}, [["a", "b"]]])
def test_anything_else_is_refused(source):
    with pytest.raises(InputError):
        load_instance(source)


def test_a_data_frame_keeps_the_meaning_of_its_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"lon": [10.0, 11.0], "lat": [60.0, 60.5]}, index=["Oslo", "Moss"])
    instance = load_instance(frame)
    assert instance == Instance.from_degrees([[60, 10], [60.5, 11]], "frame")
    assert instance.names == ("Oslo", "Moss")


def test_the_content_decides_the_format(tmp_path):
    (tmp_path / "a.csv").write_text(
        "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0 9.6"
    )
    (tmp_path / "b.txt").write_text("x y\n0 0\n0 9.6")
    assert [load_instance(tmp_path / name).cost([0, 1]) for name in ("a.csv", "b.txt")] == [
        20,
        19.2,
    ]


def test_a_path_is_another_problem_but_a_starting_point_is_not():
    plain, turned, path = (
        load_instance(WithEnds("berlin52", *ends)) for ends in ((), ("3", "3"), ("3", "9"))
    )
    assert (turned.fingerprint, turned.optimum, turned.start) == (plain.fingerprint, 7542, 2)
    assert (path.start, path.end, path.open, path.optimum) == (2, 8, True, None)
    assert path.fingerprint != plain.fingerprint


def test_a_record_keeps_names_trails_and_ends():
    instance = Instance.from_matrix([[0, 1, np.inf], [1, 0, 2], [3, 2, 0]]).with_names("ABC")
    instance = instance.with_ends("b", open=True).with_trails(np.ones((3, 3)))
    twin = from_record(to_record(instance))
    assert (twin, twin.names, twin.trails.sum()) == (instance, ("A", "B", "C"), 6)


def test_a_matrix_of_planar_distances_is_drawn_true_to_scale():
    distances = Instance.from_coordinates(np.random.default_rng(0).random((80, 2))).distances()
    drawn = Instance.from_coordinates(positions(Instance.from_matrix(distances)))
    np.testing.assert_allclose(drawn.distances(), distances, atol=1e-9)
