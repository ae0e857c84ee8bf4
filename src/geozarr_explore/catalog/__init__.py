"""What the metadata of a store means: its nodes, references, coordinates and pyramids."""
