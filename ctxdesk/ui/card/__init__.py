"""The decision card and its parts. Each paints a value and emits an intent."""
