"""The stages: plain functions, with a thin Prefect task in each `stage` module."""
