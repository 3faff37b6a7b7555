"""Features, models and engines: all that a candidate is made of."""
