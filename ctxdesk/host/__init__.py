"""Install the hook, write requests, read what hosts report."""
