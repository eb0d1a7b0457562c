"""Find logs, follow frames, decode events: the only code that knows DSH's file formats."""
