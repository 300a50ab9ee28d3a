"""Finding the files in a folder.

A folder is walked to any depth. A link that leads out of it is followed once, and a file with several names is indexed
once. Hidden files, clutter and the home folder are passed over unless you name them.

`--include` and `--exclude` take globs in any letter case, and `--exclude` wins. A glob without a slash, such as `*.pdf`
or `drafts`, matches a file or folder at any depth. One with a slash, such as `2024/*.md`, starts from the top of the
folder, and `**` passes through any number of folders. A path into the folder, such as `notes/drafts` when `notes` is
added, works too.

`--exclude` also removes what it matches from the collection. What a narrower `--include` leaves out stays as it is
until `--prune`.
"""

import fnmatch
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from glob import escape
from operator import attrgetter
from pathlib import Path

from leadline.core.home import belongs_to_library
from leadline.core.records import Record
from leadline.core.sources import is_clutter, source_of, within
from leadline.ingest.result import Problem

_WINDOWS = os.name == "nt"


class File(Record, frozen=True, gc=False):
    path: str
    status: str
    size: int
    modified_ns: int
    named: bool = False
    """Whether the user gave this very file, and not a folder that holds it."""


def status_of(status: os.stat_result) -> str:
    """A file's size and times. The change time gives away an edit that put the modification time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def absolute(given: str) -> Path:
    """One spelling for a path. A link to a file keeps its own name, as it does when its folder is walked."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises on a name such as ~$report.docx
    if path.is_symlink() and not path.is_dir():
        return Path(os.path.realpath(path.parent), path.name)
    return Path(os.path.realpath(path))


class Globs:
    """`--include` and `--exclude`, in any letter case.

    A glob with no slash matches the name of a file or of any folder above it, and one with a slash matches from the
    top of the folder that is added.
    """

    def __init__(self, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        self._include = [_compile(glob) for glob in include]
        self._exclude = [_compile(glob) for glob in exclude]

    def __bool__(self) -> bool:
        return bool(self._include or self._exclude)

    def excludes(self, relative: str) -> bool:
        return _matches(self._exclude, relative)

    def includes(self, relative: str) -> bool:
        return not self.excludes(relative) and (not self._include or _matches(self._include, relative))


class NestedGlobs(Globs):
    """For a walk of `top`, the include and exclude globs of some folders above it, at it and within it.

    Every exclude applies, but for one that would leave out `top` itself. Of the includes, the nearest apply.
    """

    def __init__(self, top: str, folders: Mapping[str, tuple[Sequence[str], Sequence[str]]]) -> None:
        self._top = top
        self._folders = {}
        for folder, (include, exclude) in sorted(folders.items(), reverse=True):
            if folder != top and within(top, folder):
                exclude = [glob for glob in exclude if not Globs(exclude=[glob]).excludes(_below(folder, top))]
            if include or exclude:
                self._folders[folder] = Globs(include, exclude)

    def __bool__(self) -> bool:
        return bool(self._folders)

    def excludes(self, relative: str) -> bool:
        return any(globs.excludes(rest) for globs, rest in self._governing(relative))

    def includes(self, relative: str) -> bool:
        verdicts = (globs.includes(rest) for globs, rest in self._governing(relative) if globs._include)
        return not self.excludes(relative) and next(verdicts, True)

    def _governing(self, relative: str) -> Iterator[tuple[Globs, str]]:
        path = self._top.rstrip(os.sep) + os.sep + relative.replace("/", os.sep)
        for folder, globs in self._folders.items():
            if folder != path and within(path, folder):
                yield globs, _below(folder, path)


def anchored(globs: Iterable[str], top: str) -> Iterator[str]:
    """The globs, with each that is written as a path into `top`, as a shell completes one, made to begin there."""
    for glob in globs:
        names = glob.replace(os.sep, "/").rstrip("/").split("/")
        for at in range(1, len(names)):
            head, rest = "/".join(names[:at]) + "/", "/".join(names[at:])
            if ".." not in names[at:] and os.path.isdir(folder := absolute(head)) and within(source_of(folder), top):  # noqa: PTH112
                rest = escape(rest) if os.path.lexists(folder / rest) else rest
                yield "/" + f"{escape(_below(top, source_of(folder)))}/{rest}".lstrip("/")
                if Path(top, head) != folder and os.path.isdir(Path(top, head)):  # noqa: PTH112
                    yield glob  # It also reads from the top, as in a folder that holds another of its own name.
                break
        else:
            yield glob


def excluded(sources: Iterable[str], top: str, globs: Sequence[str]) -> list[str]:
    """Those of the sources in `top` that some exclude globs match."""
    matches = Globs(exclude=globs).excludes
    return [each for each in sources if within(each, top) and matches(_below(top, each))] if globs else []


def _below(folder: str, path: str) -> str:
    return path.removeprefix(folder).lstrip(os.sep).replace(os.sep, "/")


def _compile(glob: str) -> re.Pattern[str]:
    glob = glob.replace(os.sep, "/").rstrip("/")
    names = glob.removeprefix("./").lstrip("/").split("/") if "/" in glob else ["**", glob]
    # Each name is matched as a line of its own, which keeps `*` inside it.
    lines = (r"(?:.*\n)*" if name == "**" else _one_name(name) for name in names)
    return re.compile("".join(lines), re.IGNORECASE)


def _one_name(glob: str) -> str:
    return fnmatch.translate(glob).replace("(?s:", "(?:", 1)[: -len(r"\Z")] + r"\n"


def _matches(patterns: list[re.Pattern[str]], relative: str) -> bool:
    return any(pattern.match(relative.replace("/", "\n") + "\n") for pattern in patterns)


@dataclass
class Listing:
    """What a folder holds."""

    files: list[File] = field(default_factory=list)
    inodes: dict[str, int] = field(default_factory=dict)
    """Of every folder that was listed, the top one too."""
    hidden: set[str] = field(default_factory=set)
    filtered: set[str] = field(default_factory=set)
    """Files and folders that are there, and that the globs leave out."""
    broken_links: list[Problem] = field(default_factory=list)
    unreadable: list[Problem] = field(default_factory=list)


def walk(root: Path, globs: Globs, home: Path) -> Listing:
    """List a folder in a stable order. Links are followed, but nothing is listed twice and loops are passed over."""
    listing, own, filtering = Listing(), str(home), bool(globs)
    trees = [str(root)]
    folders = [(str(root), "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=attrgetter("name"))
            listing.inodes[source_of(folder)] = Path(folder).stat().st_ino
        except OSError as error:
            listing.unreadable.append(Problem(source_of(folder), f"Cannot list the folder: {error.strerror}."))
            continue
        for entry in entries:
            name, path = entry.name, entry.path
            is_own = path == own or (folder == own and belongs_to_library(name))
            if is_own or is_clutter(name) or (_WINDOWS and _is_hidden(entry)):
                listing.hidden.add(source_of(path))
                continue
            relative = prefix + source_of(name) if filtering else ""
            if filtering and globs.excludes(relative):
                listing.filtered.add(source_of(path))
                continue
            try:
                status = entry.stat()
            except OSError as error:
                if entry.is_symlink():
                    listing.broken_links.append(Problem(source_of(path), "The link leads nowhere."))
                elif not isinstance(error, FileNotFoundError):
                    listing.unreadable.append(Problem(source_of(path), f"Cannot open it: {error.strerror}."))
                continue
            kind = stat.S_IFMT(status.st_mode)
            is_folder = kind == stat.S_IFDIR
            if filtering and not is_folder and not globs.includes(relative):
                listing.filtered.add(source_of(path))
            elif (entry.is_symlink() or (is_folder and _is_junction(entry))) and not _leads_somewhere_new(path, trees):
                continue
            elif is_folder:
                folders.append((path, relative + "/"))
            elif kind == stat.S_IFREG:
                listing.files.append(File(path, status_of(status), status.st_size, status.st_mtime_ns))
    listing.files.sort(key=attrgetter("path"))
    return listing


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    return bool(getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)


def _is_junction(folder: os.DirEntry[str]) -> bool:
    """Windows has these too, which are not symbolic links and can loop as well."""
    return _WINDOWS and bool(getattr(os.lstat(folder), "st_reparse_tag", 0))


def _leads_somewhere_new(link: str, trees: list[str]) -> bool:
    """Whether a link's target lies neither in nor above anything that is walked anyway. If so, it now is."""
    target = os.path.realpath(link)
    if any(within(target, tree) or within(tree, target) for tree in trees):
        return False
    trees.append(target)
    return True
