import errno
import os

import pytest

from reference.data.writing import replacing, write_atomically


def test_a_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path):
    (file := tmp_path / "file").write_text("old")
    file.chmod(0o600)
    (link := tmp_path / "link").symlink_to(file)
    write_atomically(link, "né")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == ("né".encode(), 0o600)
    assert link.is_symlink()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    (file := tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)), replacing(file) as stream:
        stream.write(b"new")
    assert (file.read_text(), [*tmp_path.iterdir()]) == ("old", [file])


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(path := tmp_path / "absent" / "file", "")
    assert caught.value.filename == str(path)
