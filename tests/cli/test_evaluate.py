import json
import subprocess
import sys

import pytest

from mpiaco.cli import main

LENGTHS = [7547, 7662, 7677, 7679, 7768, 7774, 7774, 7806, 7878, 7901]


@pytest.fixture
def run(tmp_path, capsys):
    def evaluate(costs, *arguments):
        rows = [f"{index},{cost}\n" for index, part in costs.items() for cost in part]
        (tmp_path / "costs.csv").write_text("index,cost\n" + "".join(rows))
        status = main(["evaluate", "--costs", str(tmp_path / "costs.csv"), *arguments])
        return status, *capsys.readouterr()

    return evaluate


def test_the_verdict_comes_first_and_the_fit_is_labelled(run):
    status, out, _ = run({11: LENGTHS}, "berlin52")
    assert status == 0
    assert out.startswith(
        "One run of tuple 11 reaches 7542 (known optimum) on berlin52 "
        "with probability at most 0.308"
    )
    assert (
        out.index("0.0219, extrapolated")
        < out.index("The paper's extrapolation")
        < out.index("126.492")
    )
    assert "contradict" not in out


@pytest.mark.parametrize(
    ("rivals", "ending"),
    [({}, "0.1, about 1 in 10."), ({1: [8000] * 10}, "between 0.00126 and 0.445.")],
)
def test_a_winner_judged_on_the_runs_that_chose_it_gets_no_single_figure(run, rivals, ending):
    out = run({11: LENGTHS} | rivals, "--target", "7547")[1]
    assert out.splitlines()[0].endswith(f"with probability {ending}")


def test_a_fit_that_the_counts_rule_out_is_called_so(run):
    assert "contradict" in run({11: LENGTHS * 100}, "berlin52", "--bootstrap", "0")[1]


def test_json_is_all_that_is_printed_and_repeats_exactly(run):
    first, again, other = (
        run({11: LENGTHS}, "--json", "--target", "7670", "--seed", seed)[1] for seed in "112"
    )
    assert json.loads(first)["success"]["p"] == 0.2
    assert first == again
    assert json.loads(first)["tuples"] != json.loads(other)["tuples"]


def test_a_long_table_shows_its_leaders(run):
    out = run({index: [index + 1] * 3 for index in range(300)})[1]
    assert "10 of 300 tuples" in out
    assert "all 3 runs are equal" in out
    assert len(out.splitlines()) < 50


def test_a_bad_cost_exits_2_with_one_message(run):
    status, out, err = run({0: [1, "nan"]})
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "nan" in err


def test_it_loads_neither_mpi_nor_the_slow_libraries(run, tmp_path):
    run({11: LENGTHS})
    command = [sys.executable, "-X", "importtime", "-m", "mpiaco", "evaluate", "--costs=costs.csv"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in imports.stderr.splitlines()}
    assert "mpiaco.stats.bootstrap" in loaded
    assert not loaded & {"mpi4py.MPI", "numba", "scipy.stats", "SALib"}
