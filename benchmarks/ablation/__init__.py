"""What each mechanism of the method is worth, by switching it off on the same samples."""
