"""The numba code. Nothing here knows of MPI, files or studies."""
