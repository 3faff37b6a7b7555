"""The local servers of a workspace: Prefect and the MLflow UI."""
