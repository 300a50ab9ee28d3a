"""Changing the XML within a zipped document before its parser sees it."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
"""A file that raises one of these is left as it is, for its parser to judge."""


def repacked(data: bytes, parts: re.Pattern[str], change: Callable[[bytes], bytes]) -> bytes:
    """A zipped file with `change` applied to the named parts. It is not copied if that changes nothing."""
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as package:
        names = dict.fromkeys(package.namelist())
        if any(change(content := package.read(name)) != content for name in filter(parts.fullmatch, names)):
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
                for name in names:
                    content = package.read(name)
                    copy.writestr(name, change(content) if parts.fullmatch(name) else content)
            return buffer.getvalue()
    return data


def unpacked(data: bytes, parts: re.Pattern[str]) -> bytes:
    """The named parts of a zipped file, end to end."""
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as package:
        return b"".join(map(package.read, filter(parts.fullmatch, dict.fromkeys(package.namelist()))))
    return b""
