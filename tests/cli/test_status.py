import json
import signal
from pathlib import Path

from tests.cluster.studies import saved_runs, wait_for

LINE = "explore --sampler random --samples 2 --iterations 20 --runs"
STUDY = Path("results/berlin52.h5")


def test_it_follows_a_study_from_running_to_killed_to_finished(cli, start, monkeypatch):
    monkeypatch.setenv("MPIACO_SAVE_SECONDS", "0.1")
    job = start(f"{LINE} 100000")
    wait_for(lambda: saved_runs(STUDY) and "more for explore" in cli("status").stdout, job)
    running = json.loads(cli("status --json").stdout)
    assert (running["state"], running["job"]["process"]) == ("running", job.pid)
    assert 0 < running["stages"]["explore"]["runs"] < running["stages"]["explore"]["planned"]

    job.send_signal(signal.SIGKILL)
    job.communicate()
    files = {path: path.read_bytes() for path in STUDY.parent.rglob("*") if path.is_file()}
    stopped = cli("status berlin52").stdout
    assert "stopped" in stopped and f"{saved_runs(STUDY):,} of 200,000 runs saved" in stopped
    assert files == {path: path.read_bytes() for path in files}

    costs = [each["costs"] for each in json.loads(cli(f"{LINE} 3 --json").stdout)["tuples"]]
    finished = json.loads(cli(f"status --study {STUDY} --json").stdout)
    tally = {"runs": 6, "planned": 6, "failed": 0, "best": min(map(min, costs))}
    assert (finished["state"], finished["stages"]) == ("finished", {"explore": tally})


def test_a_missing_study_is_named_and_not_made(cli):
    done = cli("status")
    assert done.returncode == 2 and f"no study at {STUDY}" in done.stderr
    assert not STUDY.parent.exists()


def test_the_study_of_a_path_is_found(cli, in_tmp_path):
    path = "berlin52 --start 2 --open"
    assert cli(f"solve {path} --algorithm as --iterations 1 --study {STUDY}").returncode == 0
    assert "solve  1 of 1 runs saved" in cli(f"status {path}").stdout
