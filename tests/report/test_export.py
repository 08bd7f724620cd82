import itertools
import json
import shutil

import numpy as np
import pytest

import mpiaco
from mpiaco.errors import InputError
from mpiaco.report.export import export
from mpiaco.study.store import read_study


def test_plain_csv_has_every_run_to_the_last_digit(berlin, tmp_path, read_csv):
    rows = read_csv(export(study=berlin, output=tmp_path / "a.csv", solutions=True).path)
    study = read_study(berlin)
    assert {row["stage"] for row in rows} == set(study.stages)
    for name, stage in study.stages.items():
        runs, own = study.outcomes(name), [row for row in rows if row["stage"] == name]
        for column in "index", "run", "seed", "cost", "evaluations", "seconds", "hazard":
            stored = getattr(runs, column)
            np.testing.assert_array_equal([stored.dtype.type(row[column]) for row in own], stored)
        assert all(float(row["rho"]) == stage.tuples[int(row["index"])]["rho"] for row in own)
    tour = list(map(int, rows[-1]["solution"].split()))
    assert study.instances[0].cost(tour) == float(rows[-1]["cost"])


def test_a_stage_can_be_evaluated_again(berlin, cli):
    cli(f"export --study {berlin} --stage confirm --output a.csv")
    again = mpiaco.evaluate("berlin52", costs="a.csv", bootstrap=0).winning_tuple
    assert np.array_equal(again.costs, read_study(berlin).outcomes("confirm").cost)


@pytest.mark.parametrize("points", [2, 7, 100])
def test_ioh_has_all_runs_on_one_grid_up_to_the_budget(berlin, tmp_path, read_csv, points):
    export(study=berlin, output=tmp_path / "a.csv", format="ioh", stages="exploit", points=points)
    rows = read_csv(tmp_path / "a.csv")
    assert ",".join(rows[0]) == "evaluations,raw_y,function_id,algorithm,dimension,run_id"
    assert (rows[0]["function_id"], rows[0]["dimension"]) == ("berlin52", "52")
    by_run = itertools.groupby(rows, lambda row: (row["algorithm"], int(row["run_id"])))
    curves = {key: [(int(r["evaluations"]), float(r["raw_y"])) for r in run] for key, run in by_run}
    for index, runs in read_study(berlin).outcomes("exploit").by_index().items():
        grid = [count for count, _ in curves[f"as exploit {index}", 1]]
        assert len(grid) <= points and grid[-1] == runs.evaluations[0]
        for run in range(len(runs)):
            at, to = runs.improvements(run)
            expected = [(count, to[at <= count].min()) for count in grid]
            assert curves.pop((f"as exploit {index}", run + 1)) == expected
    assert not curves


def test_improvements_are_exact_and_names_are_no_formulas(matrix, tmp_path, read_csv):
    rows = read_csv(export(study=matrix, output=tmp_path / "a.csv", format="improvements").path)
    study = read_study(matrix)
    runs = study.outcomes("explore")
    assert [int(row["evaluations"]) for row in rows] == runs.improved_at.values.tolist()
    assert [float(row["cost"]) for row in rows] == runs.improved_to.values.tolist()
    assert {row["instance"] for row in rows} == {"'" + study.instances[0].name}


def traced(instance, seed, cost):
    if cost == 2:
        raise RuntimeError('=no, "never"\nagain')
    yield from (9, 10, cost + 0.5)


def test_failed_runs_are_explained_or_counted_as_left_out(cli, tmp_path, read_csv):
    mpiaco.explore(
        "toy", solver=traced, tuples={0: {"cost": 1}, 1: {"cost": 2}}, runs=2, study="a.h5"
    )
    rows = read_csv(export(study=tmp_path / "a.h5").path)
    assert [(row["parameter_cost"], row["cost"]) for row in rows] == 2 * [("1", "1.5")] + 2 * [
        ("2", "")
    ]
    assert '=no, "never"\nagain' in rows[-1]["failure"]
    done = json.loads(cli("export --study a.h5 --format ioh --json").stdout)
    assert (done["runs"], done["left_out"]) == (2, 2)
    assert [row["raw_y"] for row in read_csv(tmp_path / "a-ioh.csv")] == ["9.0", "1.5"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "a.h5"}, "also uses that file"),
        ({"stages": ["race"]}, "must be one of explore, exploit, confirm"),
        ({"format": "ioh", "solutions": True}, "belongs to --format csv"),
        ({"instance": "a280"}, "is another study"),
    ],
)
def test_bad_input_is_refused(berlin, in_tmp_path, options, message):
    shutil.copy(berlin, "a.h5")
    with pytest.raises(InputError, match=message):
        export(study="a.h5", **options)
