"""The four-city trap: its rules, its exact Markov chain, and its simulation."""
