"""What one `add` has to read and to remove, given its flags and what the collection remembers of earlier ones."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from leadline.core.records import Collection
from leadline.core.sources import is_url, source_of, within
from leadline.index.base import SourceState
from leadline.ingest.cluster import Cluster
from leadline.ingest.files import Files
from leadline.ingest.manifest import Manifest, Options
from leadline.ingest.moves import moved_files, renamed_folders
from leadline.ingest.progress import Progress
from leadline.ingest.services import Services
from leadline.ingest.upgrade import Upgrade
from leadline.ingest.uploads.folder import uploads_root
from leadline.ingest.visit import IngestConfig, SyncRecord, Visit
from leadline.ingest.walk import Globs, absolute, excluded


class Job:
    """It writes nothing. `gone` and `warnings` are complete once the visits have ended."""

    def __init__(
        self,
        services: Services,
        collection: Collection,
        known: dict[str, SourceState],
        sources: Sequence[str],
        given: Options,
        *,
        reset: bool,
        depth: int,
        prune: bool,
    ) -> None:
        self._settings, self._known, self._depth, self._prune = services.settings, known, depth, prune
        self.manifest = manifest = Manifest.take(known)
        self._upgrade = upgrade = Upgrade(services.store, collection.name, known, manifest)
        paths = {source_of(path): path for path in (absolute(each) for each in sources if not is_url(each))}
        self._urls = _start_urls(list(filter(is_url, sources)))
        self.sources = [*paths, *self._urls]

        folders = [source for source, path in paths.items() if os.path.isdir(path)]  # noqa: PTH112 - it never raises
        renames = list(renamed_folders(folders, known, manifest, self._settings.home))
        for old, new, _ in renames:
            upgrade.recover_metadata(old)
            manifest.carry(old, new)
        flags = {source: given.at(source) for source in self.sources}
        for source in self.sources:
            if reset:
                manifest.forget(source)
                manifest.update(source, Options(metadata={}))
            upgrade.recover_metadata(source)
            manifest.update(source, flags[source])
        self.reminders = tuple(dict.fromkeys(line for each in flags.items() for line in manifest.reminders(*each)))

        self.files = Files(paths.values(), known, self._settings, manifest, prune)
        self.warnings = self.files.warnings
        for folder in () if reset or collection.ad_hoc else folders:
            self.warnings += upgrade.newcomers(folder, self.files.found)
        self.gone = self.files.gone | {source for rename in renames for source in rename.superseded}
        # The home folder may lie within one that is added. Its uploads are no files of that folder.
        uploads = source_of(uploads_root(self._settings))
        own = [source for source in known if not within(source, uploads)] if given.exclude else []
        matched = {source for folder in folders for source in excluded(own, folder, flags[folder].exclude)}
        self.excluded = matched - self.files.found.keys()
        """The stored files that this add's own `--exclude` matches. What a remembered one matches was named since."""

    def visits(self, progress: Progress, cluster: Cluster | None) -> Generator[Visit, None, None]:
        read: dict[str, str] = {}
        config = IngestConfig(self._settings, self.manifest.metadata)
        for stream in self.files.visits(config, progress, cluster), self._crawl(progress):
            with closing(stream):
                for visit in stream:
                    if visit.documents is not None:
                        read[visit.source] = visit.record.digest
                    yield visit
        if digests := set(read.values()) - {""}:
            self.gone.update(moved_files(digests, self._known, self.manifest))
        if not self.manifest.keys_checked and self._known:
            yield from self._upgrade.without_keys(self.gone | read.keys())

    def _crawl(self, progress: Progress) -> Generator[Visit, None, None]:
        """URLs with the same options share a crawl, which fetches each page once."""
        if not self._urls:
            return
        from leadline.ingest.crawl import Crawler

        groups: dict[str, list[str]] = {}
        for url in self._urls:
            groups.setdefault(self.manifest.of(url).to_json(), []).append(url)
        gone, kept = set[str](), set[str]()
        for urls in groups.values():
            options = self.manifest.of(urls[0])
            config = IngestConfig(self._settings, partial(self._metadata_of_page, urls[0]))
            globs = Globs(options.include, options.exclude)
            crawler = Crawler(
                self._known, self._settings, config, globs, progress, depth=self._depth, prune=self._prune
            )
            yield from crawler.visits(urls)
            gone |= crawler.gone
            kept |= crawler.kept
            self.warnings += crawler.warnings
        self.gone |= gone - kept

    def _metadata_of_page(self, start: str, page: str) -> dict[str, Any] | None:
        """Its own, else that of this crawl, else that of the crawl that first found it."""
        origins = page, start, SyncRecord.of(self._known.get(page)).start
        return next((found for each in origins if (found := self.manifest.of(each).metadata) is not None), None)


def _start_urls(urls: list[str]) -> list[str]:
    if not urls:
        return []
    from leadline.ingest.crawl import start_url  # The HTTP client is slow to import.

    return list(dict.fromkeys(map(start_url, urls)))
