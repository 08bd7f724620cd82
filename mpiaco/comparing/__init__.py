"""Fair comparisons of configurations, which may be the winners of studies and tunings."""
