import json
import shlex
from pathlib import Path

import numpy as np
import pytest

SHORT = "--algorithm mmas --evaluations 100"
NAME = "=<b>$x^$"


@pytest.fixture
def folder(in_tmp_path):
    """Uniform and clumped sets of stops, with their labels in the same folder."""
    Path("set").mkdir()
    rng, labels = np.random.default_rng(0), ["instance,label"]
    for number, name in enumerate([NAME, *"bcdefgh"]):
        points = rng.random((40, 2))
        if number >= 4:
            points = rng.random((4, 2))[np.arange(40) % 4] + points / 50
        np.savetxt(f"set/{name}.csv", points, delimiter=",", header="x,y", comments="")
        labels.append(f"{name},{number >= 4}")
    Path("set/labels.csv").write_text("\n".join(labels))
    return f"tune set --hold-out 0.25 --mode cluster --labels set/labels.csv --budget 80 {SHORT}"


def test_from_a_folder_to_a_report_and_parameters_that_solve_takes(cli, folder):
    text = " ".join(cli(folder).stdout.split())
    assert "form 2 clusters (3, 3)" in text and "Q_c 1.00, adjusted Rand index 1.00" in text
    assert "On 2 test instances" in text and "results/set-tuning.h5" in text

    words = cli("recommend set/h.csv").stdout.strip()
    assert f"cluster 1: {words}" in text
    wanted = json.loads(cli("recommend set/h.csv --json").stdout)["parameters"]
    solved = json.loads(cli(f"solve set/h.csv {words} --json").stdout)
    assert wanted.items() <= solved["parameters"].items()

    report = json.loads(cli("report --study results/set-tuning.h5 --json").stdout)
    files = {Path(file).name for file in report["files"]}
    assert {"tuning-instances.csv", "tuning-gaps.png", "tuning-clusters.png"} <= files
    page = Path(report["report"]).read_text()
    assert "=&lt;b&gt;$x^$" in page and NAME not in page
    assert cli("export --study results/set-tuning.h5").returncode == 0


def test_three_ranks_give_the_answer_of_one(cli, launch, folder):
    alone = json.loads(cli(f"{folder} --json").stdout)
    together = json.loads(launch(f"{folder} --json --study mpi.h5", ranks=3).stdout)
    for answer in (alone, together):
        del answer["study"], answer["search_seconds"]
    assert together == alone


def test_a_target_runner_is_tuned_and_its_switches_are_printed(cli):
    Path("runner").write_text("#!/bin/sh\nn=${6#-n}\necho $((100 + (n - 7) * (n - 7) + ${#5}))\n")
    Path("runner").chmod(0o755)
    Path("parameters.txt").write_text('kind "--" c (longer, a)\nn "-n" i (1, 12)\n')
    solver = "--solver ./runner --parameters parameters.txt"
    done = cli(f"tune one two {solver} --budget 120 --output best.csv")
    assert "tuned: --a -n7" in done.stdout
    assert shlex.split(cli("recommend three").stdout) == ["--a", "-n7"]
    cli(f"exploit one {solver} --tuples best.csv --runs 3 --confirm-runs 5 --target 103")
    assert json.loads(cli("evaluate one --json --bootstrap 0").stdout)["success"]["p"] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tune nowhere.tsp", "no such file"),
        ("tune berlin52 --budget 3", "--budget"),
        ("tune berlin52 a280 --mode instance --budget 15", "too small"),
        ("tune berlin52 a280 --mode cluster --clusters 3", "cannot make 3"),
        ("tune berlin52 --clusters 2", "needs --mode cluster"),
        ("tune berlin52 --hold-out 0.5", "two or more"),
        ("tune berlin52 --algorithm mmas --q0 0.5", "q0"),
        ("tune berlin52 --rho 7", "rho"),
        ("tune berlin52 --algorithm as --alpha 1 --beta 1 --rho 0.5 --ants 5", "nothing to tune"),
        ("tune berlin52 --target 8000 --target-gap 0.1", "not both"),
        ("tune a --solver true", "--parameters"),
        ("tune berlin52 --study s.h5 --output s.h5", "also uses"),
        ("recommend berlin52", "--study"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(cli, line, cause):
    done = cli(line)
    assert done.returncode == 2 and cause in done.stderr and not list(Path().rglob("*.h5"))
