"""Figures, tables and the HTML report. Nothing here makes a run, and nothing starts MPI."""
