"""From a table and a question to a problem: its target, roles, split and what to withhold."""
