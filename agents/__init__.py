"""The layer for agents: roles, prompts and their memory."""
