"""Estimators, fits and the bootstrap: arrays in, values out."""
