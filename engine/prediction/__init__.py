"""Models and calculators: all that the Calculator tab needs."""
