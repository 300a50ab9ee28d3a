"""What a worker process runs. It imports no more than reading needs, since every worker pays for that."""

from pathlib import Path

from leadline.errors import ReadError
from leadline.ingest import readers
from leadline.ingest.readers import Reading
from leadline.ingest.walk import source_of
from leadline.settings import Settings


def read_file(path: Path, settings: Settings) -> Reading:
    """A file's documents, with the source that the sync knows it by."""
    source = source_of(path)
    if source != str(path):
        try:
            with path.open("rb") as file:
                # One byte past the limit is enough for the reader to refuse it.
                data = file.read(int(settings.limits.file_mb * 2**20) + 1)
        except OSError as error:
            raise ReadError(f"Cannot open it: {error.strerror}.") from error
        return readers.read_bytes(data, source, settings)
    return readers.read(path, settings)
