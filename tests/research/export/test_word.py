import io
import zipfile

import pytest
from lxml import etree

from leadline import Leadline
from leadline.research.export.markdown import place
from tests.research.export.outcomes import answered, refusal

BODY = """## Fares & <tolls>

The fare is **12 euros** [1]. Dogs use `--free` [1]. *(weak support)*

3. Board [1]
   - on foot\x07
4. Pay

| Who | Fare |
| --- | --- |
| Adult | 12 [1] |

```
if a < b:
\tpay()
```"""


def parts(report):
    """A function that runs an XPath on a part of the report's Word file."""
    with zipfile.ZipFile(io.BytesIO(report.to_docx())) as package:
        roots = {name: etree.fromstring(package.read(name)) for name in package.namelist()}
    namespaces = roots["word/document.xml"].nsmap
    return lambda path, part="document": roots[f"word/{part}.xml"].xpath(path, namespaces=namespaces)


def test_headings_lists_tables_and_code_are_words_own():
    find = parts(answered().replace(markdown=BODY, claims=()))
    assert "".join(find("//w:p[.//w:pStyle/@w:val='Heading1'][1]//w:t/text()")) == "Fares & <tolls>"
    assert (find("//w:ilvl/@w:val"), find("//w:numId/@w:val")) == (["0", "1", "0"], ["1", "2", "1"])
    assert find("//w:start/@w:val | //w:numFmt/@w:val", "numbering") == ["3", "decimal", "1", "bullet"]
    assert find("//w:tr[.//w:tblHeader]//w:t/text()") == ["Who", "Fare"]
    assert find("//w:p[.//w:pStyle/@w:val='SourceCode']//w:t/text()") == ["if a < b:", "pay()"]
    assert find("//w:r[.//w:b]/w:t/text()") == ["12 euros"]
    assert find("//w:r[.//w:rStyle/@w:val='Flag']/w:t/text()") == ["(weak support)"]
    assert set(find("//w:pStyle/@w:val | //w:rStyle/@w:val")) <= set(find("//@w:styleId", "styles"))


def test_a_passage_has_one_footnote_to_which_its_later_marks_refer():
    find = parts(answered())
    assert (find("//w:footnoteReference/@w:id"), find("//w:fldSimple//w:t/text()")) == (["1"], ["1"])
    assert find("//w:footnote[@w:id=1]//w:t/text()", "footnotes") == [" fares.md"]


def test_a_refusal_gives_its_nearest_passages_without_their_folders():
    text = " ".join(parts(refusal())("//w:t/text()"))
    assert ("Nearest passages" in text, "2020/fares.md" in text, "odile" in text) == (True, True, False)


def test_a_word_report_in_a_folder_is_not_taken_for_evidence(tmp_path):
    (tmp_path / "report.docx").write_bytes(answered().to_docx())
    (tmp_path / "tide.txt").write_text("The tide turns at noon.")
    with Leadline() as client:
        client.add(tmp_path)
        assert [each.documents for each in client.collections()] == [1]


@pytest.mark.parametrize(
    ("title", "metadata", "shown"),
    [
        (
            "Fare Review",
            {"author": "O. Marsh; T. Brill", "date": "2024"},
            "Fare Review (O. Marsh; T. Brill, 2024), fares.md",
        ),
        ("Fare Review", {"author": ["A", "B", "C", "D"]}, "Fare Review (A et al.), fares.md"),
        ("fares", {"date": "2024-05-01"}, "fares.md (2024-05-01)"),
    ],
)
def test_a_source_is_named_by_its_title_authors_and_date(title, metadata, shown):
    report = answered()
    assert place(report.citations[0].replace(title=title, metadata=metadata), report) == shown
