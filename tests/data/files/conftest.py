import pytest

from reference.data.files import Reading, read_table
from tests.data.files.samples import contents


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Each column's values, from a file's content and the reading options."""
    return lambda content, **options: contents(read_table(saved(content), Reading(**options)))
