"""Observations, learning from them, and judging what was learned."""
