"""MAX-MIN Ant System for the quadratic assignment problem."""
