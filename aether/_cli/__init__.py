"""The command line: one module to a command, loaded only when that command runs."""
