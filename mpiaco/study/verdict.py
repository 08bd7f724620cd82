"""An evaluation in plain words, the same in the terminal and in the report."""

from typing import TYPE_CHECKING, NamedTuple

from mpiaco import words

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation


class Verdict(NamedTuple):
    """Plain text, which holds users' names: a page must escape it."""

    headline: str
    facts: dict[str, str]
    """By label, in the order in which to show them."""
    contradiction: str | None
    """A sentence, if the evidence rules out the paper's extrapolation."""
    measured: bool
    """Whether the headline quotes one figure, and not just bounds."""


def verdict_on(evaluation: "Evaluation") -> Verdict:
    success, k = evaluation.success, evaluation.resampling.k
    parameters = evaluation.winning_tuple.parameters or {}
    known = evaluation.known
    facts = {
        "Parameters": words.spelled(parameters),
        "One run": words.interval((success.p, success.low, success.high)) + ", a 95% interval",
        f"Any of {k:,}": words.interval(success.within(k)) if k > 1 else "",
        "For 99%": _needed(evaluation),
        "Method": success.method,
        "Evidence": _evidence(evaluation),
        "Known tours": known.describe()
        if known and (evaluation.judged.hazard or not known.tours)
        else "",
        "Looser targets": "" if _is_measured(evaluation) else _reached(evaluation),
        "Paper's fit": _extrapolation(evaluation),
    }
    shown = {label: text for label, text in facts.items() if text}
    return Verdict(
        _headline(evaluation), shown, _contradiction(evaluation), _is_measured(evaluation)
    )


def _is_measured(evaluation: "Evaluation") -> bool:
    """Whether one figure is fit to quote, and is no lower bound in disguise."""
    success = evaluation.success
    if not success.fresh and len(evaluation.tuples) > 1:
        return False  # The runs that chose the winner flatter it.
    if success.method.startswith("counted"):
        return success.hits > 0
    return success.high <= (10 if evaluation.judged.complete else 2) * success.p


def _headline(evaluation: "Evaluation") -> str:
    success, target = evaluation.success, evaluation.target
    goal = f"{target.value:.15g} ({target.source})"
    if evaluation.instance:
        goal += f" on {evaluation.instance}"
    if _is_measured(evaluation) and success.p == 1:
        chance = f"at least {words.chance(success.low)}"
    elif _is_measured(evaluation):
        odds = f", about 1 in {_roughly(1 / success.p)}" if success.p <= 0.2 else ""
        chance = words.chance(success.p) + odds
    elif success.low > 1e-6 * success.high:
        chance = f"between {success.low:.3g} and {success.high:.3g}"
    else:
        chance = f"at most {success.high:.3g}"
    return f"One run of tuple {evaluation.winner} reaches {goal} with probability {chance}."


def _evidence(evaluation: "Evaluation") -> str:
    judged = evaluation.judged
    runs = words.counted(judged.runs, "fresh run" if evaluation.success.fresh else "run")
    text = f"{judged.hits:,} of {runs} reached it"
    if judged.sample.unknown_hits:
        text += f", {judged.sample.unknown_hits:,} by a tour that was not known"
    if judged.sample.evaluations:
        text += f"; a run takes {judged.sample.evaluations:,.0f} evaluations"
    return text


def _needed(evaluation: "Evaluation") -> str:
    needed, sample = evaluation.needed, evaluation.judged.sample
    if _is_measured(evaluation) and needed.runs:
        runs, text = needed.runs, f"{_roughly(needed.runs)} run{'s' * (needed.runs > 1)}"
        if needed.fewest and needed.most and needed.fewest != needed.most:
            text += f" [{_roughly(needed.fewest)} to {_roughly(needed.most)}]"
    elif needed.fewest:
        runs = needed.fewest
        text = f"at least {_roughly(runs)} run{'s' * (runs > 1)}"
    else:
        return "out of reach"
    if sample.evaluations:
        text += f", or {_roughly(runs * sample.evaluations)} evaluations"
    if sample.seconds:
        text += f", or {words.duration(runs * sample.seconds)} of one core"
    return text


def _reached(evaluation: "Evaluation") -> str:
    return "; ".join(
        f"{100 * each.gap:g}% above: {each.hits:,} of {each.runs:,}" for each in evaluation.reached
    )


def _extrapolation(evaluation: "Evaluation") -> str:
    row = evaluation.winning_tuple
    fit = row.fits.best
    if fit.aic is None:
        return ""
    law = "Weibull" if fit.family == "weibull" else fit.family
    text = f"{fit.p:.3g}, extrapolated from a {law} law"
    return text + (f"; bootstrap {words.interval(row.bootstrap.one)}" if row.bootstrap else "")


def _contradiction(evaluation: "Evaluation") -> str | None:
    fit, success = evaluation.winning_tuple.fits.best, evaluation.success
    if fit.aic is None or success.low <= fit.p <= success.high:
        return None
    side, end = ("above", success.high) if fit.p > success.high else ("below", success.low)
    return (
        f"The runs contradict the paper's extrapolation: {fit.p:.3g} lies {side} {end:.3g}, "
        "the end of the measured interval."
    )


def _roughly(count: float) -> str:
    return f"{float(f'{count:.3g}'):,.0f}" if count < 1e10 else f"{count:.2g}"
