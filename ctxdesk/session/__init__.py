"""Fold events into a Snapshot."""
