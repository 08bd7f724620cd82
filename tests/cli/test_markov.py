import json
from pathlib import Path

import pytest

FATES = {"success", "stagnation", "undecided"}


def answer(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"search_seconds": None}


def test_json_has_the_promised_keys_and_nothing_is_stored(cli):
    found = answer(
        cli("markov --alpha 2 --beta .2 --rho .3 --q 10 --horizon 9 --trials 999 --json")
    )
    assert found["exact"].keys() >= FATES and found["monte_carlo"].keys() >= FATES
    assert sum(found["monte_carlo"][fate] for fate in FATES) == pytest.approx(1)
    assert found["exact"]["states"] == 511 and found["errors"][-1]["trials"] == 999
    assert not list(Path().iterdir())


def test_either_method_can_be_left_out(cli):
    assert answer(cli("markov --trials 0 --json"))["monte_carlo"] is None
    alone = answer(cli("markov --horizon 200 --no-exact --trials 1000 --json"))
    assert alone["exact"] is None and alone["monte_carlo"]["undecided"] < 0.01


def test_the_table_shows_both_methods_and_the_sweep(cli):
    text = cli("markov --trials 1000 --sweep alpha --values 0,5").stdout
    assert all(part in text for part in ("0.633061", "Monte Carlo", "0.756480", "0.659121"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--horizon 60", "Monte Carlo"),
        ("--horizon 0", "horizon"),
        ("--rho 1.5", "rho"),
        ("--alpha nan", "alpha"),
        ("--trials -1", "--trials"),
        ("--trials 100000000000000", "--trials"),
        ("--trials 0 --no-exact", "nothing to compute"),
        ("--optimal-edge 41", "optimal_length"),
        ("--success-threshold 0.1", "stagnation_threshold"),
        ("--values 1,2", "--sweep"),
        ("--sweep beta --values 1,x", "'x'"),
        ("--sweep beta --values ,", "--values"),
        ("--plot figure.doc", ".png"),
        ("--plot figure.png --trials 0", "--plot"),
    ],
)
def test_bad_input_is_refused_by_name(cli, line, cause):
    done = cli(f"markov {line} --study s.h5")
    assert done.returncode == 2 and cause in done.stderr
    assert not list(Path().iterdir())


def test_a_study_is_extended_and_cut_back_to_what_a_fresh_command_gives(cli):
    for trials in (20_000, 70_001, 0, 5):
        line = f"markov --trials {trials} --json"
        assert answer(cli(f"{line} --study s.h5")) == answer(cli(line))
    assert (
        json.loads(cli("markov --trials 70001 --json --study s.h5").stdout)["search_seconds"] == 0
    )
    refused = cli("markov --alpha 3 --study s.h5")
    assert refused.returncode == 2 and "alpha was 1.0, now 3.0" in refused.stderr


def test_plots_and_the_report_are_drawn(cli):
    assert cli("markov --trials 1000 --plot error.svg").returncode == 0
    assert "mean absolute error" in Path("error.svg").read_text()
    for sweep in ("alpha", "beta"):
        cli(f"markov --trials 1000 --sweep {sweep} --values 2,0,1 --study s.h5 --plot {sweep}.svg")
        assert "stagnation" in Path(f"{sweep}.svg").read_text()
    files = json.loads(cli("report --study s.h5 --json").stdout)["files"]
    assert {"trap-error.png", "trap-alpha.png", "trap-beta.csv"} <= {Path(f).name for f in files}
    assert "succeeds with probability 0.6331" in Path("s.html").read_text()


def test_three_ranks_give_the_bits_of_one(cli, launch):
    line = "markov --trials 100000 --sweep beta --values 0,1 --first-crossing --json"
    assert answer(launch(line, ranks=3)) == answer(cli(line))
