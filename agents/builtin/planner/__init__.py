"""The grammar that turns a question about an experiment into a plan."""
