"""Decoded numbers on a geometry: the protocol, its kinds, selection and statistics."""
