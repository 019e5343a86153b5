import pytest

from auditor.errors import InputError
from auditor.textfile import decode, read_text

TEXT = "owner: Zoë\ncost: 5 €\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, newline):
    assert decode(TEXT.replace("\n", newline).encode(encoding), "file") == TEXT


def test_a_line_in_windows_1252_leaves_the_others_alone():
    assert decode(TEXT.encode("utf-8-sig") + TEXT.encode("cp1252"), "file") == TEXT * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"one\n" + "two\n".encode("utf-16"), "file:2: not text, or in two encodings"),
        (b"one\n\0\0\0\0", "file:2: not text"),
        (TEXT.encode("utf-16")[:-1], "file:2: not valid utf-16"),
        (b"one\ntwo\n\x81\n", "file:3: neither"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        decode(content, "file")


def test_size_limit(tmp_path):
    (tmp_path / "file").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(tmp_path / "file", 2**20)
