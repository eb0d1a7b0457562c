"""Compose and save the handoff document."""
