import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance

FULL = [[0, 5, 7, 9], [5, 0, 3, 8], [7, 3, 0, 6], [9, 8, 6, 0]]


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0", None),
        ("0 5 7 9|5 0 3 8|7 3 0 6|9 8 6 0", None),
        ("Kilometres, by road|0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0", None),
        (",5,7,9|5,,3,8|7,3,,6|9,8,6,", None),
        ("-,5,7,9|5,-,3,8|7,3,-,6|9,8,6,-", None),
        ("9999,5,7,9|5,9999,3,8|7,3,9999,6|9,8,6,9999", None),
        ("0|5,0|7,3,0|9,8,6,0", None),
        ("5|7,3|9,8,6", None),
        ("0,5,7,9|,0,3,8|,,0,6|,,,0", None),
        (",5,7,9|,,3,8|,,,6", None),
        ("0,5,7,9|0,3,8|0,6|0", None),
        ("5,7,9|3,8|6", None),
        ("0,5,7,9|0,0,3,8|0,0,0,6|0,0,0,0", None),
        (",A,B,C,D|A,0,5,7,9|B,5,0,3,8|C,7,3,0,6|D,9,8,6,0", "ABCD"),
        ("Title|from/to,A,B,C,D|A,0,5,7,9|B,5,0,3,8|C,7,3,0,6|D,9,8,6,0", "ABCD"),
        (",d,a,b,c|A,9,0,5,7|B,8,5,0,3|C,6,7,3,0|D,0,9,8,6", "ABCD"),
        ("A,B,C,D|A,0,5,7,9|B,5,0,3,8|C,7,3,0,6|D,9,8,6,0", "ABCD"),
        (",4,17,30,91|4,0,5,7,9|17,5,0,3,8|30,7,3,0,6|91,9,8,6,0", ("4", "17", "30", "91")),
        (",A,B,C,D,notes|A,0,5,7,9,ok|B,5,0,3,8,|C,7,3,0,6,toll|D,9,8,6,0,", "ABCD"),
        ("D,C,B,A,|9,7,5,0,A|8,3,0,5,B|6,0,3,7,C|0,6,8,9,D", "ABCD"),
        ("0E+00,5,7,9|5,0.0e0,3,8|7,3,0,6|9,8,6,0", None),
        ("A,B,C,D|0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0", "ABCD"),
        ("A,0,5,7,9|B,5,0,3,8|C,7,3,0,6|D,9,8,6,0", "ABCD"),
        (",V1,V2,V3,V4|A,0,5,7,9|B,5,0,3,8|C,7,3,0,6|D,9,8,6,0", "ABCD"),
        (",A,B,C,D|0,0,5,7,9|1,5,0,3,8|2,7,3,0,6|3,9,8,6,0", "ABCD"),
        (",0,1,2,3|0,0,5,7,9|1,5,0,3,8|2,7,3,0,6|3,9,8,6,0", "0123"),
        ("id,17,4,30,9|17,0,5,7,9|4,5,0,3,8|30,7,3,0,6|9,9,8,6,0", ("17", "4", "30", "9")),
        ("0,1,2,3|0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0", "0123"),
        ("1,0,5,7,9|2,5,0,3,8|3,7,3,0,6|4,9,8,6,0", "1234"),
        (",W,X,Y,Z|W,0,5,7,9|X,5,0,3,8|Y,7,3,0,6|Z,9,8,6,0", "WXYZ"),
        ("W,X,Y,Z|0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0", "WXYZ"),
        (",A,B,C,D|A|B,5|C,7,3|D,9,8,6", "ABCD"),
        (",A,B,C|B,5|C,7,3|D,9,8,6", "ABCD"),
        (",B,C,D|A,5,7,9|B,,3,8|C,,,6", "ABCD"),
        (",A,B,C,D|A,,5,7,9|B,,,3,8|C,,,,6|D", "ABCD"),
        ("A,0|B,5,0|C,7,3,0|D,9,8,6,0", "ABCD"),
    ],
)
def test_every_layout_gives_the_matrix(load, rows, names):
    instance = load(rows.replace("|", "\n"))
    assert instance.distances().tolist() == FULL
    assert instance.names == (names and tuple(names))


@pytest.mark.parametrize("gap", ["inf", "Inf", "INFINITY", "∞", "", "-", "NA", "NaN"])
def test_a_pair_may_have_no_edge(load, gap):
    expected = Instance.from_matrix([[0, np.inf, 2], [np.inf, 0, 3], [4, 3, 0]], "saved")
    assert load(f"0,{gap},2\n{gap},0,3\n4,3,0") == expected


def test_any_row_may_show_how_thousands_are_written(load):
    assert load("0;1.250,5;7.542\n1.250,5;0;3\n7.542;3;0").distances()[2].tolist() == [7542, 3, 0]


def test_two_rows_of_two_are_a_matrix_only_with_an_empty_diagonal(load):
    assert load("0,17\n29,0").cost([0, 1]) == 46
    assert load("0,17\n3,21").cost([0, 1]) == 10


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,5,7,9|5,0,3,8|7,3,0,6", "3x4, not square"),
        ("0,5,7,9|5,0,3,8|7,3,0,6|9,8,6,0|1,2,4,4", "5x4, not square"),
        (",A,B,C|A,0,5,7|B,5,0,3", "2x3, not square"),
        ("0,5,7,9|5,0,3,8,1|7,3,0,6|9,8,6,0", "line 2: 5 distances"),
        (",A,B,C|A,0,5,7|B,5,0,|C,7,3,0", "line 3: the distance from B to C is blank"),
        (",A,B,C|A,0,5,7|B,5,0,-3|C,7,3,0", "line 3: the distance from B to C is -3"),
        (",A,B,C|A,0,5,7|B,5,0,3 km|C,7,3,0", "line 3: the distance '3 km' is not a number"),
        (",A,B,C|A,0,5,7|B,5,0,3|K,7,3,0", "line 4: the row 'K' has no column"),
        (",P,Q,R|A,1,5,7|B,5,2,3|C,7,3,4", "line"),
        (",7,5|7,0,3|5,3,0", "line 1: these may be labels or distances"),
        (",1,2,3|1,,5,7|2,5,,3|3,7,3,", "line 1: these may be labels or distances"),
        ("0;1.250,5;7|13.000;0;16.5|7;3;0", "line 2: the distance '13.000' may mean"),
        ("0" + ",1" * 20_001, "limit of 20,000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named(load, rows, message):
    with pytest.raises(InputError, match=rf"saved\.csv.*{message}"):
        load(rows.replace("|", "\n"))
