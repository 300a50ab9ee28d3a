import json

import pytest

from leadline import Leadline
from leadline.research.export.paths import short_names, to_json, without_paths


@pytest.fixture
def report(tmp_path):
    docs = tmp_path / "Odile's papers"
    for year, fare in (2023, 10), (2024, 12):
        (docs / str(year)).mkdir(parents=True)
        (docs / str(year) / "fares.txt").write_text(f"The ferry fare is {fare} euros in {year}.")
        (docs / str(year) / "broken scan.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    (docs / "log.jsonl").write_text('{"text": "The ferry fare is listed in /etc/fares."}')
    with Leadline() as client:
        report = client.ask("What is the ferry fare?", sources=docs, flow="keyword")
    cited = report.citations[0]
    shared = set(report.evidence[0].__struct_fields__)
    everything = [
        cited.replace(n=n, **{f: getattr(hit, f) for f in shared}) for n, hit in enumerate(report.evidence, 1)
    ]
    return report.replace(citations=tuple(everything))


def test_no_export_holds_a_folder_of_this_machine_and_namesakes_stay_apart(report, tmp_path):
    assert str(tmp_path) in report.to_json()
    for export in report.to_markdown(), report.to_html(), to_json(report):
        assert tmp_path.name not in export and tmp_path.parent.name not in export
        assert "2023/fares.txt" in export and "2024/fares.txt" in export
    exported = json.loads(to_json(report))
    assert [each.partition(":")[0] for each in exported["warnings"]] == ["2023/broken scan.pdf", "2024/broken scan.pdf"]
    assert "log.jsonl#1" in [hit["document_id"] for hit in exported["evidence"]]
    assert [hit["text"] for hit in exported["evidence"]] == [hit.text for hit in report.evidence]


def test_a_path_that_ends_another_is_not_given_whole():
    assert short_names(["/a/x.md", "/b/a/x.md", "https://x.test/y"]) == {"/a/x.md": "a/x.md", "/b/a/x.md": "b/a/x.md"}


@pytest.mark.parametrize(
    ("warning", "exported"),
    [
        ("It cannot be saved in /home/o/my lib/runs (Read-only).", "It cannot be saved in runs (Read-only)."),
        ("Run: leadline reindex -c 'from /srv/a + /srv/b'", "Run: leadline reindex -c 'from a + b'"),
        ("/srv/a.md and https://x.test/a/b failed.", "a.md and https://x.test/a/b failed."),
        ("Could not read https://x.test/a/b, 1 / 2.", "Could not read https://x.test/a/b, 1 / 2."),
    ],
)
def test_a_warning_loses_its_folders_and_keeps_its_words(warning, exported):
    [shortened] = without_paths({"warnings": [warning]})["warnings"]
    assert shortened == exported
