"""From a viewport to a level, a window and pixels."""
