"""Observations, and the search for the shortest rules that explain them."""
