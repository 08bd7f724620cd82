"""Studies: what to try, the stages that try it, and the file that keeps the outcomes."""
