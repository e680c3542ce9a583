"""A suite that is split over workers: who runs which tests, and how their results become one job's."""
