"""The only code that touches bytes: open, list, read, cache, count."""
