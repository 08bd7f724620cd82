"""What the executor and the store cost, on a stand-in solver that only burns CPU time.

python -m benchmarks.executor [sweep | uneven | calls | million | reports]...
"""

import json
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from mpiaco import parallel
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages
from mpiaco.parallel.dispatcher import Callbacks, Dispatcher
from mpiaco.parallel.job import Link
from mpiaco.parallel.local import launcher
from mpiaco.runs import Batch, Outcome, run_seeds
from mpiaco.study.store import Stage, claim_study


class Burner:
    """Its outcomes have the size and the variety of those on berlin52."""

    def __init__(self):
        random = np.random.default_rng(1)
        self.shapes = [
            (
                random.permutation(52).astype(np.int32),
                np.sort(random.integers(1, 1500, 10)),
                np.sort(random.integers(7542, 20000, 10))[::-1].astype(float),
            )
            for _ in range(4096)
        ]

    def check(self, parameters, copies=1):
        pass

    def compile(self, parameters):
        pass

    def predicted_seconds(self, parameters):
        return parameters["predicted"]

    def useful_ranks(self, parameters):
        return 1

    def run(self, parameters, seed, team, tick):
        left = seconds = parameters["seconds"]
        while left > 0:
            until = time.thread_time() + min(left, 0.05)
            while time.thread_time() < until:
                pass
            left -= 0.05
            if left > 0:
                tick()
        tour, at, to = self.shapes[seed % 4096]
        return Outcome(to[-1], tour, at, to, 1500, seconds + seed % 1000003 * 1e-12)


def batches(seconds, runs, predicted=None):
    numbers = np.arange(runs)
    return [
        Batch(
            index,
            {"seconds": each, "predicted": predicted or each},
            numbers,
            run_seeds(1, str(index), numbers),
        )
        for index, each in enumerate(seconds)
    ]


def search(work):
    return parallel.execute([Burner()], work, len)


def sweep_job():
    return statistics.median(search(batches(np.geomspace(2e-4, 5e-3, 48), 30)) for _ in range(3))


def uneven_job():
    seconds = np.sort(0.02 * 10 ** np.random.default_rng(1).random(60))
    return seconds.sum() / (parallel.world().size * search(batches(seconds, 1, predicted=1.0)))


def calls_job():
    solvers, work, times = [Burner()], batches([0.0] * 4, 2, predicted=1.0), []
    for _ in range(300):
        began = time.perf_counter()
        parallel.execute(solvers, work, len)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def study_job(runs):
    work = batches([0.0] * (int(runs) // 1000), 1000, predicted=1e-5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.h5"
        began = time.perf_counter()
        with claim_study(path) as study:
            study.put_stage(Stage("explore", {}, {each.index: each.parameters for each in work}))
            with study.recording("explore") as receive:
                parallel.execute([Burner()], work, receive)
        seconds = time.perf_counter() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        return seconds, peak / 1e6, path.stat().st_size / 1e6


def on(ranks, job, *arguments):
    command = [
        *launcher(ranks),
        sys.executable,
        "-m",
        __spec__.name,
        job.__name__,
        *map(str, arguments),
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def sweep():
    one, two, sixteen = (on(ranks, sweep_job) for ranks in (1, 2, 16))
    print(f"1,440 runs of 0.2 to 5 ms: {one:.2f} s on one rank, and two are {one / two:.2f}x as")
    print(f"  fast; sixteen ranks take {sixteen / two:.2f}x the time of two")


def uneven():
    print(f"60 runs of 20 to 200 ms, unpredicted: two ranks are {on(2, uneven_job):.0%} busy")


def calls():
    one, two = (1e3 * on(ranks, calls_job) for ranks in (1, 2))
    print(f"execute() of 8 empty runs: {one:.2f} ms on one rank, {two:.2f} ms on two")


def million():
    for runs in (10**5, 10**6):
        seconds, peak, size = on(1, study_job, runs)
        print(
            f"{runs:,} empty runs, saved: {seconds:.2f} s, peak {peak:.0f} MB, file {size:.0f} MB"
        )


def reports(teams=1024, runs=100):
    """Rank 0's time to unpickle and book a report, to answer it, and to deliver its outcomes."""
    rows = np.zeros(teams * runs * 10, messages.ROW)
    rows["predicted"] = 1.0
    link = Link(parallel.World())
    link.mailbox.send = lambda ranks, message: [pickle.dumps(message) for _ in ranks]
    dispatcher = Dispatcher(link, rows, range(teams), Callbacks(len, None, None))
    dispatcher.act()
    made = [Burner().run({"seconds": 0}, 0, None, None)] * runs
    table = Outcomes.of(made, index=0, run=np.arange(runs), seed=0)
    report = pickle.dumps(messages.Report(table, runs, rows[:0], runs, False, [], None), 5)
    began = time.process_time()
    for team in [*range(teams)] * 4:
        dispatcher.note(team, pickle.loads(report))
        dispatcher.act()
    each = (time.process_time() - began) / (4 * teams)
    print(f"a report of {runs} runs from one of {teams:,} teams: {1e6 * each:.0f} us of rank 0")


if __name__ == "__main__":
    names = sys.argv[1:] or ["sweep", "uneven", "calls", "million", "reports"]
    if names[0].endswith("_job"):
        answer = parallel.collective(globals()[names[0]])(*names[1:])
        if parallel.world().rank == 0:
            print(json.dumps(answer))
    else:
        parallel.limit_threads()
        for name in names:
            globals()[name]()
