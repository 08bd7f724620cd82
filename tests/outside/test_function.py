import functools
import gc
import math
import os
import threading
import time
from pathlib import Path

import pytest

from mpiaco.errors import InputError
from mpiaco.outside.function import name_and_digest
from mpiaco.problems import Opaque
from mpiaco.study.outside import Outside, Prepared
from mpiaco.team import Alone


def caller(function, **details):
    solver = Prepared(Outside(function, **details)).solver(Opaque.of("word"))
    return lambda **parameters: solver.run(parameters, 4, Alone(), lambda: False)


def test_each_kind_of_answer():
    def solver(instance, seed, kind):
        return {"cost": len(instance) + seed, "pair": (2, 9.5), "steps": iter([5, 7, 3, 3])}[kind]

    run = caller(solver)
    assert run(kind="cost").cost == 9
    assert (run(kind="pair").cost, run(kind="pair").seconds) == (2, 9.5)
    steps = run(kind="steps")
    assert (steps.cost, steps.evaluations) == (3, 4)
    assert (steps.improved_at.tolist(), steps.improved_to.tolist()) == ([1, 3], [5, 3])


def test_the_next_run_follows_any_failure(in_tmp_path, living):
    def solver(instance, seed, fault):
        with Path("pids").open("a") as file:
            print(os.getpid(), file=file)
        if fault == "raise":
            raise KeyError("no such knob")
        if fault == "exit":
            os._exit(7)
        if fault == "hang":
            time.sleep(99)
        return {"none": 1.0, "nan": math.nan, "text": "good", "empty": iter([])}[fault]

    run = caller(solver, timeout=4)
    causes = {"raise": "KeyError: 'no such knob'", "exit": "status 7", "hang": "timed out"}
    causes |= {"nan": "cost was nan", "text": "returned 'good'", "empty": "yielded no cost"}
    for fault, cause in causes.items():
        assert cause in run(fault=fault).failure
        assert run(fault="none").cost == 1
    assert len(set(Path("pids").read_text().split())) == 3  # Only a crash costs a new process.
    del run
    gc.collect()
    assert not living("pids")


def test_a_function_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to another process"):
        caller(lambda instance, seed: lock.locked())


def test_the_version_follows_the_code_and_the_values_that_it_uses():
    def scaled(factor):
        return lambda instance, seed, x=1: factor * x

    functions = [scaled(2), scaled(3), lambda instance, seed, x=1: 2 * x]
    functions += [functools.partial(scaled(2), x=x) for x in (4, 5)]
    assert len({name_and_digest(function)[1] for function in functions}) == 5
    assert name_and_digest(scaled(2)) == name_and_digest(scaled(2))
