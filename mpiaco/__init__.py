"""Tune ant colonies across MPI ranks, and say how reliably they find the optimum."""
