"""The one query path for all models, and the live changes on top of the fitted state."""
