"""Proofs that rules equal a function or other rules, and the restating that rests on them."""
