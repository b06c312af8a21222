import pytest

from unbraid.adapters.files import read_chat


@pytest.fixture
def read(tmp_path):
    """Save some text or bytes under a name that says nothing of the format, and read it."""

    def save_and_read(content, name="chat.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_chat(path, **options)

    return save_and_read
