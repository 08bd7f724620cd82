import math
import os
from pathlib import Path

import pytest

from mpiaco.errors import InputError
from mpiaco.outside.command import arguments, command_words
from mpiaco.problems import Opaque
from mpiaco.study.outside import Outside, Prepared
from mpiaco.team import Alone


def run(program, parameters=None, instance="i", seed=5, tick=lambda: False, **details):
    solver = Prepared(Outside(program, **details)).solver(Opaque.of(instance))
    return solver.run(parameters or {}, seed, Alone(), tick)


def test_the_runner_is_called_as_irace_calls_it(runner):
    program = runner('printf "%s\\n" "$@" > seen; echo 3')
    Path("my instance").write_text("data")
    assert run(program, {"rho": 1e-5, "ants": 7}, "my instance", seed=2**64 - 1).cost == 3
    *numbers, instance, a, b, c, d = Path("seen").read_text().splitlines()
    assert len(numbers) == 3 and all(0 < int(number) < 2**31 for number in numbers)
    assert instance == str(Path("my instance").absolute())
    assert [a, b, c, d] == ["--ants", "7", "--rho", "0.00001"]


def test_no_shell_sees_a_value_an_instance_or_the_command(runner):
    runner('printf "%s\\n" "$@" > seen; echo 3')
    value = "$(touch a); touch b `touch c` * 'd"
    assert run("./runner > e", {"word": value}, "; touch f").cost == 3
    seen = Path("seen").read_text().splitlines()
    assert seen[:2] + seen[5:] == [">", "e", "; touch f", "--word", value]
    assert sorted(path.name for path in Path().iterdir()) == ["runner", "seen"]


@pytest.mark.parametrize(
    ("switch", "value", "words"),
    [
        ("--", "mmas", ["--mmas"]),
        ("--rho  ", 0.5, ["--rho", "0.5"]),
        ("--mutation=", "very low", ["--mutation=very low"]),
        ("-o depth=", 3, ["-o", "depth=3"]),
        ("", "--a 1", ["--a", "1"]),
        (" ", " ", []),
        ("--flag ", "", ["--flag"]),
    ],
)
def test_a_switch_is_joined_to_its_value(switch, value, words):
    assert arguments({"p": value}, {"p": switch, "inactive": "--no "}) == words


@pytest.mark.parametrize(
    ("printed", "cost"),
    [("-1.5e3", -1500), ("chatter\\n 7 \\r\\n\\n", 7), ("\\377\\n0", 0)],
)
def test_the_cost_is_the_last_line(runner, printed, cost):
    assert run(runner(f"printf -- '{printed}'; echo noise >&2")).cost == cost


def test_a_runner_may_state_its_time(runner):
    outcome = run(runner("echo 4 12.5"))
    assert (outcome.cost, outcome.seconds) == (4, 12.5)


def test_a_flood_of_output_blocks_nothing(runner):
    assert run(runner("seq 300000 >&2; seq 300000")).cost == 300000


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("echo 1; exit 3", "exited with status 3"),
        ("echo 1; ulimit -c 0; kill -SEGV $$", "killed by signal 11"),
        ("echo Best 12", "stdout: Best 12"),
        ("echo 1,5", "not `cost` or `cost time`"),
        ("echo 1 2 3", "not `cost` or `cost time`"),
        ("", "not `cost` or `cost time`"),
        ("echo Inf", "rejected the configuration"),
        ("echo nan", "its cost was nan"),
        ("echo -Inf", "its cost was -inf"),
        ("echo 1 -2", "its time was -2"),
    ],
)
def test_a_failure_keeps_its_cause_its_stderr_and_its_command(runner, body, cause):
    outcome = run(runner(f"printf 'no \\033[2Jlicence' >&2; {body}"), {"x": 1})
    assert outcome.cost == math.inf and outcome.finished
    assert cause in outcome.failure and "stderr: no \\x1b[2Jlicence" in outcome.failure
    assert outcome.failure.endswith(" i --x 1")


def test_a_timeout_ends_the_runner_and_all_that_it_started(runner, living):
    body = "trap '' TERM; sleep 99 & echo $! $$ > pids; setsid sleep 99 & echo $! >> pids; wait"
    assert "timed out after 1.5 s" in run(runner(body), timeout=1.5).failure
    assert len(Path("pids").read_text().split()) == 3 and not living("pids")


@pytest.mark.parametrize(
    "start",
    ["sleep 99", "sleep 99 >/dev/null 2>&1", "sleep 0.1; timeout 99 sleep 99 >/dev/null 2>&1"],
)
def test_what_a_finished_runner_left_running_is_ended(runner, living, start):
    assert run(runner(f"{start} & echo $! > pids; sleep 0.02; echo 2")).cost == 2
    assert not living("pids")


def test_a_stopped_run_is_no_failure_to_store(runner, living):
    program = runner("echo $$ > p; mv p pids; sleep 99")
    assert not run(program, tick=Path("pids").exists).finished
    assert not living("pids")


def test_the_runner_does_not_take_itself_for_one_of_our_ranks(runner, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "7")
    monkeypatch.setenv("LICENCE", "20")
    assert run(runner("echo $((${PMI_RANK:-0} + LICENCE))")).cost == 20


def test_runs_leave_no_file_open(runner):
    program = runner("echo 1")
    run(program)
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    assert [run(program).cost for _ in range(5)] == [1] * 5
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208


def test_a_command_is_a_path_words_or_a_list(runner):
    path = str(runner("", "my runner"))
    assert command_words("my runner") == command_words(Path(path)) == (path,)
    assert command_words("'./my runner' -x") == command_words([path, "-x"]) == (path, "-x")


@pytest.mark.parametrize(
    ("command", "cause"),
    [("", "empty"), ("./none", "no such program"), ("./runner", "chmod"), ("a 'b", "quotation")],
)
def test_a_command_that_cannot_run_is_refused(runner, command, cause):
    runner("").chmod(0o644)
    with pytest.raises(InputError, match=cause):
        command_words(command)


def test_a_script_saved_with_windows_line_ends_says_so(runner):
    program = runner("")
    program.write_bytes(b"#!/bin/sh\r\necho 1\r\n")
    assert "Windows line ends" in run(program).failure
