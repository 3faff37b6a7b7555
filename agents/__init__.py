"""The roles of a study, with their prompts, their shared memory and the one LLM client."""
