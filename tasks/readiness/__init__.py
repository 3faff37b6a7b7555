"""AI-readiness: find, read and identify images."""
