"""Python packages for a job: which it gets, how they are fetched, and where they are kept."""
