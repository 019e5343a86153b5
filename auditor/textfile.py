"""Reads a text file however a person's editor or spreadsheet saved it."""

import codecs
from pathlib import Path

from auditor.errors import InputError

_BY_MARK = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB")
    return decode(content, str(path))


def decode(content: bytes, origin: str) -> str:
    """Lines end in a plain newline."""
    if content.startswith(_SPREADSHEETS):
        raise InputError(f"{origin}: a workbook or an archive, not a text file; save it as CSV")
    encoding = next((name for mark, name in _BY_MARK if content.startswith(mark)), None) or _guess(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding.startswith("utf-8"):
            text = _decode_each_line(content.removeprefix(codecs.BOM_UTF8), origin)
        else:
            line = content[: error.start].decode(encoding, "replace").count("\n") + 1
            raise InputError(f"{origin}:{line}: not valid {encoding} text; save it as UTF-8") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{origin}:{line}: not text, or in two encodings; save it as UTF-8")
    return text


def _guess(content: bytes) -> str:
    if b"\0" in content[:2]:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return "utf-8"


def _decode_each_line(content: bytes, origin: str) -> str:
    """One line added in Windows-1252 must not garble the UTF-8 of the others."""
    lines = []
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        try:
            lines.append(line.decode())
        except UnicodeDecodeError:
            try:
                lines.append(line.decode("cp1252"))
            except UnicodeDecodeError:
                raise InputError(f"{origin}:{number}: neither UTF-8 nor Windows-1252; save it as UTF-8") from None
    return "".join(lines)
