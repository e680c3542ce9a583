"""Users' pytest suites."""
