"""Learning a function's rules from calls that are chosen one after another."""
