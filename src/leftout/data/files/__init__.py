"""From a file as its owner saved it to a frame, or to a message that names the cause."""
