"""A table of events: which column is which, and its ids as positions."""
