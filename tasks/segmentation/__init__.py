"""From an image to a plant mask."""
