"""From a file, a gzipped file or standard input to text."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

import chardet

from leftout.arguments import argument
from leftout.data.files import limits
from leftout.errors import InputError

STANDARD_INPUT = Path("-")

# Left to choose among all encodings, detectors garble most cp1252 files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_GZIP_SIGNATURE = b"\x1f\x8b"
_BYTES_TO_TELL_ASCII = 2**14


class Text(NamedTuple):
    """`utf8` ends each line in a line feed."""

    utf8: bytes
    encoding: str


def read_text(path: Path, encoding: str | None = None) -> Text:
    data = _read_bytes(path)
    try:
        if data.startswith(_GZIP_SIGNATURE):
            data = limits.read_within_memory(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from error
    if not data:
        raise InputError(f"{'Standard input' if path == STANDARD_INPUT else path} is empty.")
    # The first accent may be on the last line, so only text without any is sampled.
    n_bytes = _BYTES_TO_TELL_ASCII if data.isascii() else len(data)
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=n_bytes, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(
            f"{path} is not a text file. A workbook or a Parquet, Stata, SPSS or SAS file needs "
            "its usual ending, such as .xlsx, and an archive must be unpacked. If it is text, "
            f"name its encoding with {argument('encoding')}."
        )
    try:
        utf8 = io.TextIOWrapper(io.BytesIO(data), encoding).read().encode()
    except LookupError as error:
        raise InputError(
            f"{argument('encoding', encoding)} is unknown. Try utf-8 or cp1252."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding with "
            f"{argument('encoding')}."
        ) from error
    utf8 = utf8.removeprefix(codecs.BOM_UTF8)
    return Text(utf8 if utf8.endswith(b"\n") else utf8 + b"\n", encoding)


def _read_bytes(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return limits.read_within_memory(sys.stdin.buffer)
    limits.check_bytes(path.stat().st_size)
    return path.read_bytes()
