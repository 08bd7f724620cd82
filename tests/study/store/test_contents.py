import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from mpiaco.errors import InputError, Stopped
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Instance, load_instance
from mpiaco.runs import Outcome
from mpiaco.study.store import Stage, Tally, claim_study, count_runs, read_study, read_tallies
from tests.study.store.samples import STAGE, assert_same, table, write_study


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "study [1].h5"


def test_everything_comes_back_from_one_file(path):
    instances = [load_instance("berlin52"), Instance.from_matrix([[0, 1, 2], [3, 0, 4], [5, 6, 0]])]
    tuples = {5: {"algorithm": "mmas", "ants": np.int64(9), "q": 1.0}, 1: {"text": "é\0\n"}}
    failed = Outcome.failed("süß: crash", 1.5)
    failure = Outcomes.of([failed], index=5, run=0, seed=3, solver=1)
    with claim_study(path) as study:
        study.set_instances(instances)
        study.put_stage(Stage("tune", {"target": np.inf}, tuples))
        study.put_stage(STAGE)
        with study.recording("tune") as receive:
            receive(table([300, 2, 39]))
            receive(failure)

    assert list(path.parent.iterdir()) == [path]
    study = read_study(path)
    assert [each.fingerprint for each in study.instances] == [i.fingerprint for i in instances]
    assert study.instances[0].optimum == 7542
    assert list(study.stages.values()) == [Stage("tune", {"target": np.inf}, tuples), STAGE]
    assert list(study.stages["tune"].tuples) == [5, 1]
    assert [type(value) for value in study.stages["tune"].tuples[5].values()] == [str, int, float]
    assert [each["numpy"] for each in study.software] == [np.__version__]
    assert_same(study.outcomes("tune"), Outcomes.concatenate([failure, table([2, 39, 300])]))
    assert [study.outcomes("tune").failure(row) for row in (0, 1)] == ["süß: crash", None]
    assert len(study.outcomes("explore")) == len(study.outcomes("absent")) == 0
    assert count_runs(path) == {"tune": 4, "explore": 0}


def test_the_documented_example_reads_a_study_with_h5py_alone(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs" / "study-file.md").read_text()
    write_study(tmp_path / "results" / "berlin52.h5", [4, 1])
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out == f"{1 / 3} {STAGE.tuples[7]} [3 0 1 2]\n"


def test_a_study_of_format_1_still_opens():
    study = read_study(Path(__file__).parent / "format-1.h5")
    assert study.stages == {"explore": STAGE}
    assert study.instances[0].cost([0, 1, 2]) == 12
    assert_same(study.outcomes("explore"), table(range(5)))


def test_new_settings_keep_the_outcomes_and_a_run_is_stored_once(path):
    write_study(path)
    with claim_study(path) as study:
        study.put_stage(Stage("explore", {"seed": 1, "runs": 9}, STAGE.tuples))
        with study.recording("explore") as receive:
            receive(table(range(3, 9)))
            assert len(study.outcomes("explore")) == 9
    assert_same(read_study(path).outcomes("explore"), table(range(9)))
    with h5py.File(path) as file:
        assert json.loads(file["stages/explore/settings"][0])["runs"] == 9
        assert file["outcomes/explore/run"][()].tolist() == list(range(9))


def test_readers_see_drops_that_are_still_in_shards(path):
    write_study(path)
    with claim_study(path) as study:
        study.drop_stage("explore")
        study.put_stage(STAGE)
        with study.recording("explore") as receive:
            receive(table([8]))
        during = read_study(path)
        assert count_runs(path) == {"explore": 1}
    for seen in (during, read_study(path)):
        assert_same(seen.outcomes("explore"), table([8]))


def test_a_refused_command_changes_nothing(path):
    before = write_study(path).read_bytes()
    with pytest.raises(InputError, match="bad alpha"), claim_study(path) as study:
        study.drop_stage("explore")
        study.put_stage(STAGE)
        with study.recording("explore"):
            raise InputError("bad alpha")
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("error", [Stopped, InputError, ZeroDivisionError])
def test_finished_runs_outlive_any_error(path, error):
    write_study(path)
    with pytest.raises(error), claim_study(path) as study, study.recording("explore") as receive:
        receive(table([5]))
        raise error
    assert_same(read_study(path).outcomes("explore"), table(range(6)))
    assert error is not Stopped or list(path.parent.iterdir()) == [path]


def test_a_claim_that_saves_nothing_makes_no_file(tmp_path):
    with claim_study(tmp_path / "study.h5") as study:
        assert (study.instances, study.stages) == ([], {})
    assert not list(tmp_path.iterdir())


def test_a_name_cannot_reach_into_another_group(path):
    with claim_study(path) as study, pytest.raises(InputError, match="'a/b'"):
        study.put_stage(Stage("a/b", {}, {}))


def test_added_tuples_are_saved_alone_and_count_in_the_tallies(path):
    write_study(path)
    with claim_study(path) as study:
        study.put_stage(Stage("explore", {"runs": 5}, STAGE.tuples))
        for index in (9, 8):
            with study.recording("explore") as receive:
                study.add_tuples("explore", {index: {"ants": np.int64(index)}})
                receive(table([1], index))
        with h5py.File(max(path.parent.glob("*.shards/*.h5"))) as shard:
            assert (list(shard["stages"]), list(shard["added_tuples/explore/index"])) == ([], [8])
        seen = [study.stages, read_study(path).stages]
        assert read_tallies(path) == {"explore": Tally(runs=7, planned=20, failed=0, best=0)}
    for stages in (*seen, read_study(path).stages):
        assert stages["explore"].tuples == STAGE.tuples | {9: {"ants": 9}, 8: {"ants": 8}}
