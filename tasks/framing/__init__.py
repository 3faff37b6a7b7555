"""From a table and a question to a problem: the target, the roles, the split and what to withhold."""
