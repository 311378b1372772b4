"""Numbers, times, ratings and types of event, from however they were written."""
