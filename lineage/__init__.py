"""The record of what was done, and queries on it."""
