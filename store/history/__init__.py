"""Jobs and their results, as users read them."""
