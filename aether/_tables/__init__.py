"""Learning from tables that come without a type."""
