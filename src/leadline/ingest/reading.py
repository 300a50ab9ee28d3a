"""What a worker process runs. It imports no more than reading needs, since every worker pays for that."""

from pathlib import Path

from leadline.ingest import readers
from leadline.ingest.readers import Reading
from leadline.ingest.walk import source_of
from leadline.settings import Settings


def read_file(path: Path, settings: Settings) -> Reading:
    """A file's documents, with the source that the sync knows it by."""
    return readers.read_bytes(readers.load(path, settings), source_of(path), settings)
