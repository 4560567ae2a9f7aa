"""How well rules or a scorecard do on labelled rows that they were not learned from."""
