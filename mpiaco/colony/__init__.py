"""Ant colony algorithms: their settings and their iteration loop."""
