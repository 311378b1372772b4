"""The workings of the catalogue: from item tables to roles, terms and look-ups."""
