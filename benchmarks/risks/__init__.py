"""Risk models, beside the regressions that a clinical paper would use."""
