"""The rule language: expressions, conditions, their prices, and certificates."""
