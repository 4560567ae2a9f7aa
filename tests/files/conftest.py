import pytest

from aether._files import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file of the given name."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read
