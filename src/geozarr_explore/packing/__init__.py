"""The decoder and its steps, the calculator, units, flags and time."""
