"""Several plants in one image: where each stands, and which pixels are its own."""
