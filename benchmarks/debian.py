"""Sixteen freely licensed PDFs from Debian 12's packages: eight manuals and eight research papers.

`debian.jsonl` has model-written and model-labelled questions on them. A third have no answer, and most of those are
near misses.
"""

import gzip
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

QUESTIONS = Path(__file__).with_suffix(".jsonl")
PACKAGES = {
    "altos": ["altusmetrum.pdf.gz"],
    "auto-multiple-choice-doc-pdf": ["auto-multiple-choice.en.pdf"],
    "debian-edu-doc-en": ["debian-edu-bookworm-manual.pdf"],
    "debian-faq": ["debian-faq.en.pdf.gz"],
    "debian-history": ["project-history.en.pdf"],
    "debian-policy": ["fhs-3.0.pdf.gz"],
    "developers-reference": ["developers-reference.pdf"],
    "packaging-tutorial": ["packaging-tutorial.pdf"],
    "r-cran-coin": ["LegoCondInf.pdf", "MAXtest.pdf"],
    "r-cran-kernlab": ["kernlab.pdf"],
    "r-cran-metafor": ["metafor.pdf"],
    "r-cran-partykit": ["mob.pdf"],
    "r-cran-pscl": ["countreg.pdf"],
    "r-cran-survival": ["adjcurve.pdf"],
    "r-cran-vegan": ["diversity-vegan.pdf"],
}


def fetch(folder):
    """Unpack the PDFs that `folder` lacks. Nothing is installed."""
    folder.mkdir(parents=True, exist_ok=True)
    for package, names in PACKAGES.items():
        if all((folder / name.removesuffix(".gz")).exists() for name in names):
            continue
        with TemporaryDirectory() as scratch:
            subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), scratch], check=True)
            for name in names:
                data = next(path for path in Path(scratch).rglob(name) if not path.is_symlink()).read_bytes()
                (folder / name.removesuffix(".gz")).write_bytes(gzip.decompress(data) if name.endswith(".gz") else data)
    return folder
