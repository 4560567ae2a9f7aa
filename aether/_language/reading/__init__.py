"""Conditions read back from their words. Text is matched against the language, and never run.

There is no grammar here. Names are those that the families give, and templates those of the operations, so
whatever the language can print can be read.
"""
