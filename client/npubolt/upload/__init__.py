"""Decides what a job is sent."""
