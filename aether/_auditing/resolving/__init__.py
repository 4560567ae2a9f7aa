"""From scored candidate pairs to the choice of greatest total score.

`candidates` reads the three forms of input, `graph` makes of them a graph that does not depend on the order
of rows, `assignment` solves it in whole numbers, and `resolution` tells the user what was chosen.
"""
