"""Named arrays and tables to one file and back, and the event store. Knows no model."""
