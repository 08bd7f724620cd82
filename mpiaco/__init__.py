"""Tune ant colonies across MPI ranks, and say how reliably they find the optimum."""

__version__ = "0.1.0"
