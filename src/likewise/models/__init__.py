"""One file a model. A model fits arrays and scores histories; it knows no ids, filters or files."""
