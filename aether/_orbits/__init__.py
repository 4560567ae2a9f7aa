"""Partitions of a finite set, and what their counts prove."""
