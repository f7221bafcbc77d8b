"""From files and frames to checked columns, an outcome and a sampling design."""
