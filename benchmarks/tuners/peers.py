"""Run irace and Optuna on a scenario. Both minimise H, and start from the solver's default."""

import random
import statistics
import subprocess
import tempfile
import warnings
from pathlib import Path

from benchmarks.tuners.scenarios import gap, solver_for


def irace(scenario, budgets, seed):
    """irace plans by its budget, so each budget is a job of its own."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [_irace_line(knob) for knob in scenario.knobs]
        Path(folder, "parameters.txt").write_text("\n".join(lines) + "\n")
        names, default = [knob.name for knob in scenario.knobs], scenario.default
        values = [str(default.get(name, "NA")) for name in names]
        Path(folder, "default.txt").write_text(f"{' '.join(names)}\n{' '.join(values)}\n")
        return {budget: _serve(scenario, budget, seed, folder) for budget in budgets}


def _irace_line(knob):
    kind = {str: "c", int: "i", float: "r"}[type(knob.domain[0])] + ",log" * knob.log
    condition = f' | algorithm == "{knob.algorithm}"' if knob.algorithm else ""
    return f'{knob.name} "" {kind} ({", ".join(map(str, knob.domain))}){condition}'


def _serve(scenario, budget, seed, folder):
    solvers = [solver_for(instance) for instance in scenario.train]
    kinds = {knob.name: type(knob.domain[0]) for knob in scenario.knobs}

    def parsed(words):
        return {name: kinds[name](value) for name, value in (word.split("=") for word in words)}

    command = ["Rscript", Path(__file__).with_name("irace.R"), len(solvers), budget, seed]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    gaps, runs = [], 0
    with subprocess.Popen(list(map(str, command)), cwd=folder, **pipes) as peer:
        for line in peer.stdout:
            match line.split():
                case ["RUN", instance, own_seed, *words]:
                    parameters = scenario.fixed | parsed(words)
                    gaps.append(gap(solvers[int(instance)], parameters, int(own_seed)))
                case ["GO"]:
                    print(*gaps, sep="\n", file=peer.stdin, flush=True)
                    gaps, runs = [], runs + len(gaps)
                case ["BEST", *words]:
                    return {"parameters": parsed(words), "runs": runs}
    raise SystemExit(f"irace ended with status {peer.returncode}")


def tpe(scenario, budgets, seed):
    """Multivariate TPE with the Wilcoxon pruner, Optuna's own for a mean over instances.

    A trial is one run on each instance. The best whole trial so far is taken at each budget.
    """
    import optuna

    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    solvers, chance = [solver_for(instance) for instance in scenario.train], random.Random(seed)
    seeds = [chance.getrandbits(31) for _ in solvers]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True),
        pruner=optuna.pruners.WilcoxonPruner(),
    )
    study.enqueue_trial(scenario.default)
    whole, answers, runs = [], {}, 0
    while runs < max(budgets):
        trial = study.ask()
        parameters, gaps = _suggest(trial, scenario.knobs), []
        for instance in chance.sample(range(len(solvers)), len(solvers)):
            gaps.append(gap(solvers[instance], scenario.fixed | parameters, seeds[instance]))
            trial.report(gaps[-1], instance)
            if len(gaps) == len(solvers):
                whole.append((statistics.fmean(gaps), runs, parameters))
            if (runs := runs + 1) in budgets:
                answers[runs] = {"parameters": min(whole)[2], "runs": runs}
            if runs == max(budgets) or trial.should_prune():
                break
        study.tell(trial, statistics.fmean(gaps))
    return answers


def _suggest(trial, knobs):
    values = {}
    for name, domain, log, algorithm in knobs:
        if algorithm not in (None, values.get("algorithm")):
            continue
        if isinstance(domain[0], str):
            values[name] = trial.suggest_categorical(name, domain)
        else:
            draw = trial.suggest_int if isinstance(domain[0], int) else trial.suggest_float
            values[name] = draw(name, *domain, log=log)
    return values
