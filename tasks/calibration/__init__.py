"""Scale and colour, from a card or a marker in the photo."""
