"""The browser and its panels."""
