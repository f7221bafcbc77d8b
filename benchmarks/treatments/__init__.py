"""Studies of a treatment whose effect is known, and a real trial with its arm shuffled."""
