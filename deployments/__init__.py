"""Prefect deployments, their work pool and their schedules."""
