"""The layer for Prefect deployments, schedules and cluster set-up."""
