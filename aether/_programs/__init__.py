"""Command lines with parts that vary, as functions to explain."""
