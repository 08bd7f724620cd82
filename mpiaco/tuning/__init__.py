"""Tuning across instances: racing, instance features and clustering."""
