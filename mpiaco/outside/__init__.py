"""Other people's solvers: a command or a Python function, each run in a process of its own."""
