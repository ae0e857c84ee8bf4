"""The hierarchy: lazy tree, references, coordinates, placement and pyramids."""
