"""Prefect flows. They wire tasks together and hold no science."""
