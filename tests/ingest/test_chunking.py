import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.core.records import Block, Document, Heading, Page
from leadline.ingest.chunking import MAX_TOKENS, split
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER


def document(*parts, title="Port notes"):
    """A string is prose, (level, title) a heading, (kind, text[, header]) a block, and None starts a page."""
    text, headings, blocks, starts = "", [], [], []
    for part in parts:
        at = len(text)
        if part is None:
            starts.append(at)
            continue
        body = part if isinstance(part, str) else part[1]
        if isinstance(part, tuple) and isinstance(part[0], int):
            headings.append(Heading(part[0], body, at, at + len(body)))
        elif isinstance(part, tuple):
            blocks.append(Block(part[0], at, at + len(body), *part[2:]))
        text += body + "\n\n"
    pages = tuple(Page(n, start, end) for n, (start, end) in enumerate(pairwise([*starts, len(text)]), 1))
    return Document(id="d", source="d", title=title, text=text, pages=pages, headings=(*headings,), blocks=(*blocks,))


def sentences(count):
    return " ".join(f"Dr. Ito saw crane {n} lift 3.5 tonnes onto the quay at noon." for n in range(count))


def chunks(doc, embedder):
    return [passage.chunk for passage in split(doc, embedder)]


def test_a_long_paragraph_is_cut_evenly_at_sentence_ends(english):
    texts = [chunk.text for chunk in chunks(document(sentences(31)), english)]
    assert len(texts) > 1
    assert all(text.startswith("Dr. Ito") and text.endswith("noon.") for text in texts)
    assert min(map(len, texts)) > 0.6 * max(map(len, texts))


def test_paragraphs_that_fit_are_not_cut(english):
    assert [c.text for c in chunks(document(*[sentences(9)] * 3), english)] == [sentences(9)] * 3


def test_a_wrapped_line_does_not_end_a_chunk(english):
    wrapped = sentences(40).replace("onto the", "onto\nthe")
    assert all(chunk.text.endswith("noon.") for chunk in chunks(document(wrapped), english))


def test_chinese_is_cut_at_sentence_ends_within_the_window(pool):
    model = pool.embedder(MULTILINGUAL_EMBEDDER)
    text = "".join(f"第{n}座灯塔每晚八点点亮，照着进港的渔船。" for n in range(80))
    passages = split(document((1, "灯塔"), text, title="港口志"), model)
    assert "".join(passage.chunk.text for passage in passages) == text
    assert all(p.chunk.text.endswith("。") and model.count_tokens(p.text) <= model.max_tokens for p in passages)


def test_a_chunk_carries_its_headings_and_is_embedded_with_them(english):
    passages = split(document((1, "Ferries"), (2, "Fares"), "Ten euros.", (1, "Tides"), "At noon."), english)
    assert [(p.chunk.headings, p.chunk.text) for p in passages] == [
        (("Ferries", "Fares"), "Ten euros."),
        (("Tides",), "At noon."),
    ]
    assert passages[0].text == "Port notes > Ferries > Fares\nTen euros."


def test_a_heading_with_no_text_is_no_chunk_but_can_still_be_found(english):
    [chunk] = chunks(document((1, "Agenda"), (1, "Fares"), "Ten euros.", (1, "Thanks")), english)
    assert (chunk.text, chunk.context) == ("Ten euros.", "Agenda\nThanks")


def test_a_document_of_headings_alone_keeps_its_text(english):
    assert [c.text for c in chunks(document((1, "Agenda"), (2, "Fares")), english)] == ["Agenda\n\nFares"]


def test_table_rows_stay_whole_under_their_header(english):
    header = "Ship | Tonnes | Note"
    rows = [f"Ship {n} | {n * 7} | Late. Very late." for n in range(120)]
    rows[0] = rows[50] = f"Long ship | 1 | {sentences(20)}"
    passages = split(document("Before.", ("table", "\n".join([header, *rows]), header), "After."), english)
    table = [passage for passage in passages if passage.chunk.kind == "table"]
    assert [row for p in table for row in p.chunk.text.split("\n")] == [header, *rows]
    assert all(p.chunk.context == header and p.text.count(header) == 1 and p.chunk.text != header for p in table)
    assert [p.chunk.text for p in passages if p not in table] == ["Before.", "After."]


def test_a_chunk_inside_a_nested_list_has_the_items_above_it_as_context(english):
    items = "".join(f"\n    - {sentences(3)}" for _ in range(12))
    passages = split(document(f"- Quays\n  - North\n  1. South{items}\n- Tides\n{sentences(30)}"), english)
    contexts = [p.chunk.context for p in passages]
    assert (contexts[0], contexts[1], contexts[-1]) == ("", "Quays > South", "")
    assert passages[1].text.startswith("Port notes\nQuays > South\n- Dr. Ito")
    assert all(english.count_tokens(p.text) <= english.max_tokens for p in passages)


@pytest.mark.parametrize("items", ["\n- Rule {} holds", "\n\n({}) The hirer pays all dues. So does the owner."])
def test_a_list_stays_with_its_lead_in(english, items):
    listed = "".join(items.format(n) for n in range(1, 90))
    found = chunks(document(sentences(11), f"{sentences(4)} These rules apply:\n{listed}", "The end."), english)
    first, *rest = (chunk for chunk in found if items.format(1).strip()[-6:] in chunk.text)
    assert re.search(r"These rules apply:\s+(-|\(1\))", first.text)
    assert rest and all(chunk.context == "These rules apply:" and chunk.text[0] in "-(" for chunk in rest)


def test_code_is_indexed_with_the_sentence_that_introduces_it(english):
    doc = document(f"{sentences(5)} Moor like this:", ("code", "ship.moor()"), (1, "Other"), ("code", "ship.sail()"))
    _, introduced, bare = split(doc, english)
    assert (introduced.chunk.context, bare.chunk.context) == ("Moor like this:", "")
    assert introduced.text == "Port notes\nMoor like this:\nship.moor()"


@pytest.mark.parametrize(
    ("above", "below", "caption"),
    [
        (["Trade grew. Fares were as follows:", "(in euros)"], [], "Trade grew. Fares were as follows: (in euros)"),
        (["Trade grew in the spring."], ["Table 2: Fares by route."], "Table 2: Fares by route."),
        (["Trade grew in the spring."], ["Table 2 shows no more."], None),
    ],
)
def test_a_table_is_indexed_with_its_caption(english, above, below, caption):
    doc = document(*above, ("table", "Route | Fare\nNorth | 12", "Route | Fare"), *below)
    [table] = [each for each in split(doc, english) if each.chunk.kind == "table"]
    assert table.chunk.context.split("\n") == [*filter(None, [caption]), "Route | Fare"]
    assert (caption or "North") in table.text


def test_slides_are_never_joined(english):
    found = chunks(document(None, "First slide", None, "Second slide"), english)
    assert [(chunk.page, chunk.text) for chunk in found] == [(1, "First slide"), (2, "Second slide")]


@pytest.mark.parametrize(
    ("turn", "first_page"),
    [("at noon", "It rains. The tide turns at noon."), ("The tide", "It rains."), ("early", None)],
)
def test_a_sentence_that_runs_over_a_page_is_on_the_page_where_it_begins(english, turn, first_page):
    text = "It rains. The tide turns at noon. Boats leave early."
    pages = (Page(4, 0, text.index(turn)), Page(5, text.index(turn), len(text)))
    found = chunks(Document(id="d", source="d", title="", text=text, pages=pages), english)
    expected = [(4, first_page), (5, text.removeprefix(first_page).strip())] if first_page else [(4, text)]
    assert [(chunk.page, chunk.text) for chunk in found] == expected


@pytest.mark.parametrize("unit", ["word ", "x", "灯", "Go on. ", "a,", "\n-"])
def test_the_tokeniser_sees_one_very_long_line_only_a_few_times(english, unit):
    class Counting:
        max_tokens, seen = english.max_tokens, 0

        def count_tokens(self, text):
            self.seen += len(text)
            return english.count_tokens(text)

    counting, text = Counting(), "Start " + unit * (40_000 // len(unit))
    found = chunks(document(text), counting)
    assert "".join("".join(chunk.text for chunk in found).split()) == "".join(text.split())
    assert max(len(chunk.text) for chunk in found) < 3000
    assert counting.seen < 6 * len(text)


WORDS = st.sampled_from(["tide", "Quay.", "灯塔。", "3.5", "naïve,", "🙂", "x" * 90, "\n", "e.g.", "(so)", "？"])
TEXT = st.builds(lambda words, times: "a " + " ".join(words * times) + " z", st.lists(WORDS), st.integers(1, 40))
PARTS = st.lists(
    st.none()
    | TEXT
    | st.tuples(st.integers(1, 3), TEXT.map(lambda text: text.replace("\n", " ")))
    | st.tuples(st.sampled_from(["code", "references", "debris"]), TEXT),
    max_size=6,
)


@settings(max_examples=60)
@given(PARTS, TEXT)
def test_chunks_cover_the_text_exactly_fit_the_window_and_cross_nothing(pool, parts, title):
    english = pool.embedder(ENGLISH_EMBEDDER)
    doc = document(None, *parts, "The end.", title=title)
    left = list(doc.text)
    for heading in doc.headings:
        left[heading.start : heading.end] = " " * (heading.end - heading.start)
    for chunk, embedded in split(doc, english):
        assert chunk.text == chunk.text.strip() == "".join(left[chunk.start : chunk.end])
        assert english.count_tokens(embedded) <= min(english.max_tokens, MAX_TOKENS)
        assert doc.pages[chunk.page - 1].start <= chunk.start < chunk.end <= doc.pages[chunk.page - 1].end
        kinds = [block.kind for block in doc.blocks if block.start <= chunk.start and chunk.end <= block.end]
        assert kinds == [block.kind for block in doc.blocks if block.start < chunk.end and chunk.start < block.end]
        assert chunk.kind == (kinds or ["prose"])[0]
        left[chunk.start : chunk.end] = " " * len(chunk.text)
    assert not re.search(r"\S", "".join(left))
