"""Which model is better, and by how much: splits, metrics, comparison, tuning and the report."""
