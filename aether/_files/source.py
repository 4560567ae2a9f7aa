"""Former names, until their users have moved to `loading`."""

from aether._files.loading import LoadedFile as Source
from aether._files.loading import load_file as open_source

__all__ = ["Source", "open_source"]
