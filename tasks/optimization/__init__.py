"""What a swarm can improve: a task folder, or a model of a table."""
