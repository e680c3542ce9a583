"""What a job asks of the reference interpreter and the recorder."""
