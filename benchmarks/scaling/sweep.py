"""A sweep, played through the real schedule, with rank 0 and its saving thread as two servers."""

import heapq

import numpy as np

from benchmarks.scaling.costs import DISK_BYTES_A_SECOND, TICK_SECONDS
from mpiaco.parallel import messages, worker
from mpiaco.parallel.schedule import Schedule
from mpiaco.study.store import writer


def sweep_seconds(costs, runs, ranks):
    return runs * costs.serial + stored_by(costs, arrivals(costs, runs, ranks))


def arrivals(costs, runs, ranks):
    """When rank 0 gets each run's outcome."""
    rows = np.zeros(runs, messages.ROW)
    rows["predicted"], rows["run"] = costs.run, np.arange(runs)
    schedule, ahead = Schedule(rows, ranks), worker._PREFETCH_SECONDS
    period = min(max(0.25, ranks / worker._REPORTS_A_SECOND), worker._LONGEST_SILENCE)
    # The share of rank 0 that goes to the regular reports. It answers requests with the rest.
    load = (ranks - 1) * (costs.message / period + costs.booking / costs.run)
    if load >= 1:
        return np.arange(1, runs + 1) * load * costs.run / ranks
    run = costs.run * ranks / (ranks - load)
    notice = max(ahead, run)  # A team asks as it begins its last run, if not before.
    times, ends = np.zeros(runs), [0.0] * ranks

    def give(team, parcel, moment):
        made = max(ends[team], moment) + run * np.arange(1, len(parcel) + 1)
        times[parcel["run"]], ends[team] = made, made[-1]
        heapq.heappush(requests, (max(ends[team] - notice, moment), team))

    requests, free = [], 0.0
    for team, parcel in enumerate(schedule.scatter()):
        give(team, parcel, team * costs.message)
    while schedule.unassigned:
        asked, team = heapq.heappop(requests)
        free = max(free, asked) + costs.message / (1 - load)
        schedule.ask(team, 2 * ahead)
        ((_, parcel),) = schedule.parcels()
        give(team, parcel, free + TICK_SECONDS / 2)
    last_reports = max(free + ranks * costs.message, max(ends) + TICK_SECONDS / 2)
    return np.minimum(times + period, last_reports)


def stored_by(costs, times):
    """When the study file is whole. Until the search ends, the thread has half of rank 0's core."""
    arrived, unbroken = np.sort(times), np.maximum.accumulate(times)
    disk, end = costs.size / DISK_BYTES_A_SECOND, arrived[-1]
    clock, due, saved, merged = 0.0, writer._SAVE_SECONDS, 0, 0

    def after(runs, cpu):
        shared = max(min(runs, (end - clock) / (2 * cpu + disk)), 0)
        return clock + runs * (cpu + disk) + shared * cpu

    while clock + writer._DRAFT_SECONDS < end:
        clock += writer._DRAFT_SECONDS
        if clock >= due:
            due, runs = clock + writer._SAVE_SECONDS, np.searchsorted(arrived, clock)
            clock, saved = after(runs - saved, costs.saving), runs
        runs = np.searchsorted(unbroken, clock)
        clock, merged = after(runs - merged, costs.merging), runs
    clock = max(clock, end)
    clock = after(len(times) - saved, costs.saving)
    return after(len(times) - merged, costs.merging)
