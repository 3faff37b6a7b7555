"""From a mask to numbers."""
