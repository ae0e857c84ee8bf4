"""Where cells are. Nothing here knows of stores, and nothing outside asks which kind it holds."""
