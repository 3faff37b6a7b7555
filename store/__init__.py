"""What a workspace keeps, and the types that every layer shares."""
