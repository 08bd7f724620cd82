import json
import shutil

import pytest

import mpiaco
from mpiaco.errors import InputError
from mpiaco.report import stages
from mpiaco.report.blocks import Section, Table
from mpiaco.report.report import write_report
from mpiaco.study.store import Stage, claim_study, read_study

pytestmark = pytest.mark.filterwarnings("error")

FIGURES = {
    *("success-over-runs", "estimators", "exploit-boxes", "explore-boxes", "success-by-parameter"),
    *("design", "samplers", "sensitivity", "convergence", "run-lengths", "running-time"),
    *("qq", "qq-others", "bootstrap", "best-tour"),
}


def test_a_whole_study_is_one_file_with_the_verdict_first(berlin, cli, tmp_path, parse):
    done = cli(f"report --study {berlin} --output out/page.html --bootstrap 100 --json")
    files = [tmp_path / name for name in json.loads(done.stdout)["files"]]
    assert {file.stem for file in files if file.read_bytes().startswith(b"\x89PNG")} == FIGURES
    page = parse(tmp_path / "out/page.html")
    assert page.tags.count("img") == len(FIGURES)
    assert page.tags.count("table") == sum(file.suffix == ".csv" for file in files)
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    assert 0 < page.text.index(mpiaco.evaluate(study=berlin).verdict.headline) < 400
    assert str(berlin.parent) not in page.text


def test_no_coordinates_categories_and_awkward_names(matrix, tmp_path, parse, read_csv):
    done = write_report(study=matrix, output=tmp_path, bootstrap=0)
    page, name = parse(tmp_path / "report.html"), read_study(matrix).instances[0].name
    assert name in page.text and "script" not in page.tags
    assert "no coordinates" in page.text and "--sampler saltelli" in page.text
    assert all(row["city"].startswith("'=") for row in read_csv(done.folder / "best-tour.csv"))


def wobbly(instance, seed, x, mode):
    if mode == "$<b>" and x > 0.3:
        raise RuntimeError("<i>broken</i>")
    return x - 2 + seed % 7 / 10


def test_an_outside_solver_with_failures_and_negative_costs(tmp_path, parse, read_csv):
    space = {"x": (0.0, 1.0), "mode": ["plain", "$<b>"]}
    mpiaco.explore("toy", solver=wobbly, space=space, samples=16, runs=3, study=tmp_path / "a.h5")
    done = write_report(study=tmp_path / "a.h5", bootstrap=10)
    page = parse(done.page)
    assert "Running time" not in page.text and "samples are left out" in page.text
    assert "i" not in page.tags and "<i>broken</i>" in page.text
    failed = (read_study(tmp_path / "a.h5").outcomes("explore").cost == float("inf")).sum()
    assert sum(int(row["runs"]) for row in read_csv(done.folder / "failures.csv")) == failed > 0


def test_a_study_with_no_run_yet_says_so(tmp_path, parse):
    with claim_study(tmp_path / "a.h5") as study:
        study.set_instances([mpiaco.load_instance("berlin52")])
        study.put_stage(Stage("explore", {"runs": 3}, {0: {}}))
    assert "no run has finished yet" in parse(write_report(study=tmp_path / "a.h5").page).text


def test_a_second_report_removes_only_what_the_first_wrote(berlin, tmp_path, monkeypatch):
    for name in "old", "new":
        found = [Section("", [Table(name, "", ["x"], [[1]])])]
        monkeypatch.setattr(stages, "sections", lambda *_, found=found: found)
        folder = write_report(study=berlin, output=tmp_path / "a.html", bootstrap=0).folder
        (folder / "mine.csv").touch()
    names = {file.stem for file in folder.iterdir()}
    assert names == {"new", "mine", "work", "contents"}


def test_the_study_is_never_the_output(berlin, tmp_path):
    shutil.copy(berlin, tmp_path / "a.html")
    with pytest.raises(InputError, match="also uses that file"):
        write_report(study=tmp_path / "a.html")
    assert (tmp_path / "a.html").read_bytes() == berlin.read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report", "no study"),
        ("report --output a.pdf", "end in .html"),
        ("eee --output a.h5", "end in .html"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, tmp_path, line, message):
    done = cli(line)
    assert done.returncode == 2 and message in done.stderr
    assert not list(tmp_path.iterdir())


def test_eee_ends_with_the_report(cli, tmp_path, parse):
    sizes = "--explore-runs 1 --runs 1 --confirm-runs 1 --iterations 1"
    done = cli(f"eee --alpha 1 --beta 2 --rho 0.5 --ants 1 {sizes} --figures pdf --json")
    assert "results/berlin52.html" in done.stderr
    assert json.loads(done.stdout)["verdict"] in parse(tmp_path / "results/berlin52.html").text
    assert (tmp_path / "results/berlin52-files/best-tour.pdf").read_bytes().startswith(b"%PDF")
