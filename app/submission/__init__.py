"""From a request's body to a job that is fit to queue."""
