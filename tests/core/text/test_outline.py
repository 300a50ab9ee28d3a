import pytest

from leadline.core.text.outline import paragraphs


@pytest.mark.parametrize(
    ("text", "parents"),
    [
        ("Bring:\n\n- rope\n  - thick\n- oars\n\nThen sail.", [None, "Bring:", "rope", "Bring:", None]),
        ("1. You must:\n\n(a) pay;\n\n(b) moor.\n\n2. We may.", [None, "You must:", "You must:", None]),
        ("A remark on clause 1.\n\n2. We may.", [None, None]),
        ("Do these:\nA. Pay.\nB. Moor.\nJ. Pell signed.", [None, "Do these:", "Do these:", None]),
        ("应当具备：\n（一）船舶；\n（二）船员。", [None, "应当具备：", "应当具备："]),
    ],
)
def test_an_item_stands_under_what_introduces_it_with_or_without_indentation(text, parents):
    assert [each.parent and each.parent.words for each in paragraphs(text)] == parents
