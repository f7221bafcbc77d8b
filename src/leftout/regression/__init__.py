"""Regression on terms of the inputs, for learners and tests alike."""
