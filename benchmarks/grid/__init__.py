"""The grid of known truths: each sample draws its outcome, design, size, columns and signal."""
