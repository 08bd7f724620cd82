from pathlib import Path

import pytest

from mpiaco import InputError
from mpiaco.tuning.instances import gather, held_out, labels_of, optima_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def write(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(
            "NAME: same\nTYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\n"
            f"NODE_COORD_SECTION\n1 0 0\n2 0 5\n3 {number + 1} 0\nEOF\n"
        )


def names(members):
    return [member.problem.name for member in members]


def test_a_folder_gives_its_instances_in_order_and_under_names_of_their_own():
    write("set/b/1.tsp", "set/a/1.tsp", "set/2.tsp")
    for litter in ("README", "2.opt.tour", "labels.csv", ".DS_Store"):
        Path("set", litter).write_text("x")
    train, test = gather(["set", "set/2.tsp"], (), False, [])
    assert names(train) == ["2", "a/1", "b/1"] and not test


def test_labels_and_optima_go_by_name_or_by_file_as_a_spreadsheet_saves_them():
    write("set/a/1.tsp", "set/b/1.tsp", "set/2.tsp")
    members, _ = gather("set", (), False, [])
    text = "Instance;Label;Optimum\r\n2;x;12,5\r\na\\1.tsp;y;\r\nset/b/1;z;7\r\n"
    Path("known.csv").write_bytes(text.encode("utf-8-sig"))
    assert labels_of(members, "known.csv") == ["x", "y", "z"]
    assert optima_of(members, "known.csv") == [12.5, None, 7]
    assert labels_of(members, {"2": "Grid", "A/1": "grid", "B/1.TSP": "z"}) == ["Grid", "Grid", "z"]
    with pytest.raises(InputError, match=r"no label for .a/1"):
        labels_of(members, {"2": "x"})


def test_holding_out_takes_from_every_part_of_the_list():
    write(*(f"set/{kind}{number}.tsp" for kind in "ab" for number in range(4)))
    members, _ = gather("set", (), False, [])
    for seed in range(5):
        train, test = held_out(members, [], 0.25, seed)
        assert sorted(names(train + test)) == names(members)
        assert [name[0] for name in names(test)] == ["a", "b"]


def test_an_empty_folder_and_a_mix_of_problems_are_refused():
    Path("empty").mkdir()
    Path("q.dat").write_text("2\n0 1\n1 0\n0 2\n2 0\n")
    with pytest.raises(InputError, match="empty holds no instances"):
        gather("empty", (), False, [])
    with pytest.raises(InputError, match="different problems"):
        gather("berlin52", "q.dat", False, [])
