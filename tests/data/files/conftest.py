import pytest

from leftout.arguments import on_the_command_line
from leftout.data.files.formats import read_table
from leftout.data.files.table import ReadOptions


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file whose outcome is y, and read it."""

    def save_and_read(content, name="table.csv", outcome="y", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ReadOptions(outcome, **options))

    return save_and_read


@pytest.fixture(autouse=True)
def _with_flags():
    with on_the_command_line():
        yield
