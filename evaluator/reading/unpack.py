"""From a file as it was sent to the table inside it, known by content and kept within limits."""

import gzip
import io
from typing import NoReturn

import numpy as np

from evaluator.core.archives import open_zip, refusing_damage
from evaluator.errors import InputError, listing, quote
from evaluator.limits import MIB, Limits, in_mib

GZIP, ZIP, PARQUET, ROOT = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1", b"root\x00"
FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\xfd7zXZ": "packed with xz",
    b"7z\xbc\xaf": "a 7z archive",
    b"BZh9": "packed with bzip2",
    b"(\xb5/\xfd": "packed with Zstandard",
    b"Rar!\x1a": "a RAR archive",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"ARROW1": "a Feather file",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b'{\n "cells"': "a notebook",
    ROOT: "a ROOT file",
}
SAVE_AS = "Save the table as CSV, plain or in a gzip or zip, or as Parquet."
LAYERS = 2  # Such as a .csv.gz that was then zipped.


class Meter:
    """Holds a file to its limits, piece by piece, so that we can stop as soon as it passes one."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.lines = self.returns = self.open_line = 0

    def check_size(self, size: int, verb: str = "is") -> None:
        if size > self.limits.size:
            self._refuse(f"{verb} larger than the limit of {in_mib(self.limits.size)}")

    def check_text(self, piece: bytes) -> None:
        longest, start = self.limits.line_length, -self.open_line
        while start < len(piece):
            stop = start + longest + 1
            end = piece.rfind(b"\n", max(start, 0), stop)
            if end < 0:
                end = piece.rfind(b"\r", max(start, 0), stop)
            if end < 0 and stop <= len(piece):
                self._refuse(f"has a line longer than the limit of {longest:,} bytes")
            if end < 0:
                break
            start = end + 1
        self.open_line = len(piece) - start
        codes = np.frombuffer(piece, dtype=np.uint8)
        self.lines += int(np.count_nonzero(codes == 10))
        self.returns += int(np.count_nonzero(codes == 13)) if b"\r" in piece else 0
        if max(self.lines, self.returns // 2) > self.limits.lines:
            self._refuse(f"has more lines than the limit of {self.limits.lines:,}")

    def _refuse(self, fault: str) -> NoReturn:
        raise InputError(f"The file {fault}. {self.limits.advice}")


def unpack(data: bytes, limits: Limits) -> bytes:
    """The text or Parquet in `data`."""
    Meter(limits).check_size(len(data))
    if _is_text(data):
        meter = Meter(limits)
        for start in range(0, len(data), MIB // 4):
            meter.check_text(data[start : start + MIB // 4])
    for _ in range(LAYERS):
        if data.startswith(GZIP):
            with refusing_damage("gzip file"):
                data = _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), limits)
        elif data.startswith(ZIP):
            with refusing_damage("zip"):
                data = _drain(_only_member(data, limits), limits)
    if data.startswith((GZIP, *ZIP)):
        raise InputError(f"The file is packed more than {LAYERS} times over. {SAVE_AS}")
    return data


def _is_text(start: bytes) -> bool:
    """False for the binary formats that we read; raises for those that we do not."""
    for magic, kind in FOREIGN.items():
        if start.startswith(magic):
            raise InputError(f"This file is {kind}. {SAVE_AS}")
    if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
        raise InputError(f"This file is a tar archive. {SAVE_AS}")
    return not start.startswith((GZIP, *ZIP, PARQUET))


def _drain(stream: io.BufferedIOBase, limits: Limits) -> bytes:
    out, meter = io.BytesIO(), Meter(limits)
    piece = stream.read(MIB // 4)
    is_text = _is_text(piece)
    while piece:
        meter.check_size(out.tell() + len(piece), "unpacks to a size")
        if is_text:
            meter.check_text(piece)
        out.write(piece)
        piece = stream.read(MIB // 4)
    return out.getvalue()


def _only_member(data: bytes, limits: Limits) -> io.BufferedIOBase:
    archive, members = open_zip(io.BytesIO(data))
    names = [member.filename for member in members]
    if any(name.startswith("xl/workbook.") for name in names):
        raise InputError("This file is an Excel workbook. In Excel, use Save As and choose CSV.")
    if "mimetype" in names and "content.xml" in names:
        raise InputError("This file is an OpenDocument spreadsheet. Use Save As and choose CSV.")
    if len(members) != 1:
        held = f"{len(names)} files ({listing([quote(n) for n in names])})" if names else "no file"
        raise InputError(f"The zip holds {held}. Zip exactly one table.")
    Meter(limits).check_size(members[0].file_size, "unpacks to a size")
    return archive.open(members[0])  # type: ignore[return-value]
