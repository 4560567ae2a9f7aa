"""The errors that aether raises. Each message names the value, the cause and the remedy."""


class InputError(ValueError):
    """Input that is malformed, ambiguous or past a stated limit."""


class PremiseError(InputError):
    """An audit whose premise is visibly false, so that nothing can be proved."""


class DomainError(InputError):
    """A value outside its domain, or a domain that cannot be built."""


class FormatError(InputError):
    """A saved certificate, schema or set of observations that cannot be read."""
