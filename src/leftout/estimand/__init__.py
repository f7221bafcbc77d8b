"""What is estimated: groups, their masks, contrasts between masks, and measures."""
