"""The built-in roles of a swarm, which search the declared parameters."""
