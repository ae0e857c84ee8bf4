"""Generators of the synthetic sample stores."""
