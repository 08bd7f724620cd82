"""The Evaluate stage: how often the winner reaches the target, from stored runs."""

from mpiaco.study.winner import choose_target, pick_winner

__all__ = ["choose_target", "pick_winner"]
