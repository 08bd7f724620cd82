import json
from pathlib import Path

LINE = "compare berlin52 a280 -c 'as beta=6' -c 'double beta=0' --evaluations 100 --runs 8"


def test_the_text_has_the_tables_and_the_verdict(cli):
    text = " ".join(cli(LINE).stdout.split())
    assert "a280: 8 runs each of 100 evaluations, target 2579 (known optimum)" in text
    assert "as beta=6 is better than double beta=0, over the 2 instances together." in text


def test_three_ranks_and_sliced_colonies_give_the_answer_of_one(cli, launch):
    alone = json.loads(cli(f"{LINE} --json").stdout)
    done = launch(f"{LINE} --json --study mpi.h5 --ranks-per-colony 2 --plot p.png", ranks=3)
    together = json.loads(done.stdout)
    assert together["contrasts"] == alone["contrasts"] and together["winner"] == "as beta=6"
    assert [each["instance"] for each in alone["contrasts"]] == [None, "berlin52", "a280"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text_in_the_plot_and_the_report(cli):
    name = "_<b>$x^$[red]"
    done = cli(f"compare -c '{name}: as' -c double --evaluations 200 --runs 5 --plot p.svg")
    assert done.returncode == 0 and name in done.stdout
    assert "$x^$[red]" in Path("p.svg").read_text()
    files = {Path(file).name for file in json.loads(cli("report --json").stdout)["files"]}
    assert {"compare-costs.png", "compare-progress.png", "compare-contrasts.csv"} <= files
    page = Path("results/berlin52.html").read_text()
    assert "&lt;b&gt;$x^$" in page and name not in page


def test_a_plot_that_cannot_be_written_is_refused_before_any_run(cli):
    done = cli("compare -c as -c mmas --plot p.doc")
    assert done.returncode == 2 and ".png" in done.stderr and not list(Path().iterdir())
