"""Watch the homes and know which session is active."""
