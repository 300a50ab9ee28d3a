"""Changing the XML within a zipped document before its parser sees it."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
"""A file that raises one of these is left as it is, for its parser to judge."""


def repacked(data: bytes, parts: re.Pattern[str], change: Callable[[bytes], bytes]) -> bytes:
    """A zipped file with `change` applied to the named parts. It is not copied if that changes nothing."""
    changed = {name: new for name, old in members(data, parts).items() if (new := change(old)) != old}
    if changed:
        buffer = io.BytesIO()
        with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as package:
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
                for name in dict.fromkeys(package.namelist()):
                    copy.writestr(name, changed[name] if name in changed else package.read(name))
            return buffer.getvalue()
    return data


def members(data: bytes, parts: re.Pattern[str]) -> dict[str, bytes]:
    """The named parts of a zipped file."""
    with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as package:
        return {name: package.read(name) for name in filter(parts.fullmatch, dict.fromkeys(package.namelist()))}
    return {}


def unpacked(data: bytes, parts: re.Pattern[str]) -> bytes:
    """The named parts of a zipped file, end to end."""
    return b"".join(members(data, parts).values())


def tree(xml: bytes) -> Any:
    """The root of a part. That of a missing or broken one is empty."""
    from lxml import etree

    try:
        return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))
    except etree.XMLSyntaxError:
        return etree.Element("none")


def editing(signs: re.Pattern[bytes], edit: Callable[[Any], None]) -> Callable[[bytes], bytes]:
    """A change that edits a part's tree. Most parts have none of the `signs` that they need it, and are not parsed."""

    def change(xml: bytes) -> bytes:
        if not signs.search(xml) or not len(root := tree(xml)):
            return xml
        from lxml import etree

        edit(root)
        return bytes(etree.tostring(root, encoding="utf-8"))

    return change


def attribute(element: Any, name: str) -> str:
    """An attribute in any namespace, of an element that may be missing."""
    items = () if element is None else element.items()
    return next((str(value) for key, value in items if key.rpartition("}")[2] == name), "")


def part(data: bytes, name: str) -> Any:
    """The tree of one part of a zipped file."""
    return tree(unpacked(data, re.compile(re.escape(name))))


def targets(data: bytes, name: str) -> dict[str, str]:
    """The parts that one refers to, by their ids."""
    folder, base = posixpath.split(name)
    links = part(data, f"{folder}/_rels/{base}.rels")
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/") for link in links
    }
