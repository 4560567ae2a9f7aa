"""Stated limits on types and rules. Input past one is refused before the work starts."""

MAX_NESTING = 16
MAX_SLOTS = 100_000
MAX_TREE_DEPTH = 200
MAX_TREE_NODES = 100_000
MAX_GRAMMAR_SYMBOLS = 200
MAX_PARSED = 1_000  # characters; an ambiguous grammar takes a time that grows with their cube
MAX_TEXT = 1_000_000  # characters
MAX_PATTERN = 1_000  # characters that one condition looks for
MAX_LABELS = 1_000
MAX_ATOMS = 60_000
MAX_RULES = 100_000
MAX_CERTIFICATE_CHARACTERS = 200_000_000
MAX_INTEGER = 2**53  # every code is a double, and doubles hold the integers up to here exactly
MAX_END = 10**300  # of a range of integers; the values of an open one may be of any size
MOST_ROWS_IN_MEMORY = 2_000_000  # the command line hands a longer file to DuckDB
