"""Files and dumps, stored by their hash."""
