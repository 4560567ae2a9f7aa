"""Checkable statements about a function that can only be observed."""
