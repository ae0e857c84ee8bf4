"""Static text and HTML."""
