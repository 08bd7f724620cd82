import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest

from mpiaco.problems import load_instance

ROUND = """Name;Address;Longitude;Latitude;Parcels
Åby;=1+1;-0,10;51,50;2
Depot;1, High St;-0,30;51,50;0
Mill;3 Low Rd;-0,20;51,50;1
Quay;4 Wharf;-0,05;51,52;7
"""
PETERSEN = "01 12 23 34 40 05 16 27 38 49 57 79 96 68 85"
"""It has no tour, for no simple reason."""


@pytest.fixture(autouse=True)
def files(in_tmp_path):
    Path("round.csv").write_text(ROUND, encoding="utf-8")
    rows = (f"{a},{b},{i + 1}" for i, (a, b) in enumerate(PETERSEN.split()))
    Path("roads.csv").write_text("\n".join(["source,destination,distance", *rows]))


def test_a_workbook_is_not_replaced_by_a_tsplib_tour(cli):
    Path("round.XLSX").write_text("mine")
    done = cli("solve round.csv --output round.XLSX")
    assert done.returncode == 2
    assert ".csv" in done.stderr
    assert Path("round.XLSX").read_text() == "mine"


def test_a_round_comes_back_in_the_users_words(cli):
    ends = "--start depot --open"
    printed = cli(f"solve round.csv {ends} --output r.csv --output r.txt --plot r.svg").stdout
    assert printed.endswith("Path:\n  1  Depot\n  2  Mill\n  3  Åby\n  4  Quay\n")
    assert Path("r.txt").read_text(encoding="utf-8") == "Depot\nMill\nÅby\nQuay\n"
    header, *rows = csv.reader(Path("r.csv").read_text(encoding="utf-8-sig").splitlines())
    assert header == [
        "order",
        "name",
        "leg",
        "total",
        "Address",
        "Longitude",
        "Latitude",
        "Parcels",
    ]
    assert rows[2][:2] + rows[2][4:] == ["3", "Åby", "'=1+1", "-0.1", "51.5", "2"]
    assert printed.startswith(f"round: length {float(rows[-1][3]):.12g} km\n")
    assert cli(f"score round.csv r.csv {ends}").stdout.startswith(printed[:25])
    assert Path("r.svg").stat().st_size


def test_a_closed_route_begins_at_its_start(cli):
    result = json.loads(cli("solve round.csv --start Quay --json").stdout)
    assert (result["route"][0], result["solution"][0], result["open"]) == ("Quay", 3, False)
    assert cli("solve round.csv --start Quay").stdout.endswith("and back to Quay\n")


def test_no_tour_is_shown_where_none_was_found(cli):
    failed = cli("solve roads.csv --output r.csv --json")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "no route through roads was found" in failed.stderr
    assert not Path("r.csv").exists()
    assert cli("solve roads.csv --open --plot r.png").returncode == 0


def test_final_trails_start_the_next_run(cli):
    short = "--algorithm as --ants 5 --iterations 3 --rho 0.5"
    assert (
        cli(f"solve round.csv {short} --save-trails t.csv --plot-iterations i.png").returncode == 0
    )
    first = load_instance("t.csv")
    np.testing.assert_array_equal(first.distances(), load_instance("round.csv").distances())
    assert first.trails.max() > 1 / 8 and Path("i.png").stat().st_size
    cli("solve t.csv --algorithm as --iterations 1 --rho 0.5 --q 1e-30 --save-trails u.csv")
    np.testing.assert_allclose(load_instance("u.csv").trails, first.trails / 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--start Mil", "no city named 'Mil'; did you mean 'Mill'"),
        ("--start Mill --end Mill --open", "cannot both start and end at Mill"),
        ("--output round.csv", "the command also uses that file"),
        ("--output a.csv --save-trails a.csv", "the command also uses that file"),
        ("--plot a.gif", "a.gif"),
        ("--algorithm focused --save-trails a.csv", "choose another --algorithm"),
    ],
)
def test_bad_options_are_refused_before_any_file_changes(cli, options, message):
    refused = cli(f"solve round.csv {options}")
    assert refused.returncode == 2 and message in refused.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["roads.csv", "round.csv"]
    assert Path("round.csv").read_text(encoding="utf-8") == ROUND


def test_ctrl_c_gives_the_best_route_so_far(cli):
    cli("solve round.csv")  # It compiles, which the signal should not meet.
    before = signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.setitimer(signal.ITIMER_REAL, 1)
    try:
        stopped = cli("solve a280 --time 100 --output best.tour --json")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    result = json.loads(stopped.stdout)
    assert (stopped.returncode, result["stopped"]) == (75, True)
    assert json.loads(cli("score a280 best.tour --json").stdout)["cost"] == result["best"]
