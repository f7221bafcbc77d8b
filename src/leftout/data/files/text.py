"""From a file, a gzipped file or standard input to text."""

import codecs
import gzip
import io
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import chardet

from leftout.data.files import limits
from leftout.errors import InputError

STANDARD_INPUT = Path("-")

# Left to choose among all encodings, detectors garble most cp1252 files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_GZIP_SIGNATURE = b"\x1f\x8b"
_BYTES_TO_TELL_ASCII = 2**14
_CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Text:
    """`utf8` ends each line in a line feed. `file` is set where that file holds the same text."""

    utf8: bytes
    encoding: str
    file: Path | None = None


def read_text(path: Path, encoding: str | None = None) -> Text:
    data = stored = _read_bytes(path)
    if stored.startswith(_GZIP_SIGNATURE):
        data = _unpack(stored, path)
    if not data:
        raise InputError(f"{'Standard input' if path == STANDARD_INPUT else path} is empty.")
    # The first accent may be on the last line.
    is_ascii = data.isascii()
    telling = _BYTES_TO_TELL_ASCII if is_ascii else len(data)
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=telling, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. A workbook or a Parquet, Stata, SPSS or SAS file needs "
            "its usual ending, such as .xlsx, and an archive must be unpacked. If it is text, "
            "name its encoding with --encoding."
        )
    try:
        is_utf8 = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
        utf8 = data if is_utf8 and is_ascii else data.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding with "
            "--encoding."
        ) from error
    utf8 = utf8.removeprefix(codecs.BOM_UTF8)
    is_stored = is_utf8 and data is stored and path != STANDARD_INPUT and path.is_file()
    if b"\r" in utf8:
        utf8 = utf8.replace(b"\r\n", b"\n")
    if b"\r" in utf8:
        # After a bare carriage return, pandas can lose an empty first field.
        utf8, is_stored = utf8.replace(b"\r", b"\n"), False
    return Text(
        utf8 if utf8.endswith(b"\n") else utf8 + b"\n", encoding, path if is_stored else None
    )


def _read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return _read_within_memory(sys.stdin.buffer)
    limits.check_bytes(path.stat().st_size)
    return path.read_bytes()


def _unpack(data: bytes, path: Path) -> bytes:
    try:
        return _read_within_memory(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from error


def _read_within_memory(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    limit, data = limits.most_bytes(), io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        data.write(chunk)
        if data.tell() > limit:
            raise limits.too_long(limit)
    return data.getvalue()
