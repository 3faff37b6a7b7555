"""The record of what was done: writing it, querying it, checking it and exporting it."""
