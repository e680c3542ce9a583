"""The vendor's plan for on-chip memory, read from the pass dumps and explained."""
