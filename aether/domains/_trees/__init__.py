"""Domains of values that nest to any depth: texts of a grammar, JSON, and recursive classes."""

from aether.domains._trees.branching import Branching
from aether.domains._trees.classes import Field, Tree
from aether.domains._trees.grammar import Grammar
from aether.domains._trees.json_values import Json

__all__ = ["Branching", "Field", "Grammar", "Json", "Tree"]
