"""The HTTP service: a recommender kept in step with an event store, and a page to explore it."""
