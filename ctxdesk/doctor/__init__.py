"""Checks of the set-up. They change nothing, and each trouble that they find comes with its cure."""
