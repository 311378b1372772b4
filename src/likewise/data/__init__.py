"""Sources to a `Dataset`: the only place that knows file formats and column names."""
