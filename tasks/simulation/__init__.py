"""Rendered plants with known masks, for training, the demo and tests."""
