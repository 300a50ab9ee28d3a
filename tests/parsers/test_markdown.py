from tests.parsers.samples import document, lines, marked, outline


def markdown(text):
    return document("guide.md", text)


def test_marks_go_and_wrapped_lines_are_rejoined():
    doc = markdown(
        "# Port *guide*\n\nSee the **tide** [table](https://example.org/t) before you\nsail at `dawn`.\n\n## Fees\n"
    )
    assert lines(doc) == ["Port guide", "See the tide table before you sail at `dawn`.", "Fees"]
    assert (doc.title, outline(doc)) == ("Port guide", [(1, "Port guide"), (2, "Fees")])


def test_lines_that_are_a_list_without_bullets_stay_apart():
    assert lines(markdown("milk\neggs\nflour")) == ["milk", "eggs", "flour"]


def test_lists_keep_their_markers_and_nesting_however_deep():
    deep = "".join(f"{'  ' * n}- level {n}\n" for n in range(15))
    assert lines(markdown(f"3. rope\n4. tar\n\n{deep}")) == ["3. rope", "4. tar", *deep.splitlines()]


def test_code_is_kept_and_holds_no_heading():
    doc = markdown("```\n# comment\n<b>x</b>\n```")
    assert (marked(doc, "code"), doc.headings) == (["# comment", "<b>x</b>"], ())


def test_a_table_is_a_row_a_line():
    doc = markdown("| Day | Tide |\n|--|--|\n| Mon | **4.1** |\n")
    assert (doc.text, doc.blocks[0].header) == ("Day | Tide\nMon | 4.1", "Day | Tide")


def test_front_matter_gives_the_title_and_metadata():
    doc = markdown("---\ntitle: Tides\ndate: 2024-03-01\ntags: [sea]\n---\nThey turn.")
    assert (doc.title, doc.metadata, doc.text) == ("Tides", {"date": "2024-03-01", "tags": ["sea"]}, "They turn.")


def test_html_is_read_and_what_only_looks_like_it_is_kept():
    doc = markdown("<p align='center'>Hello <b>port</b></p>\n\nA List<String> of <em>ships</em>.[^1]\n\n[^1]: Ours")
    assert lines(doc) == ["Hello port", "A List<String> of ships.[^1]", "[^1] Ours"]


def test_stars_between_digits_are_not_emphasis():
    assert document("a.md", "The crate is 2*3*4 m, or *24* in all.").text == "The crate is 2*3*4 m, or 24 in all."


def test_a_raised_number_does_not_join_the_figure_before_it():
    assert document("a.md", "From 10<sup>-6</sup> to 10<sup>3</sup>.").text == "From 10⁻⁶ to 10³."


def test_a_nul_leaves_no_mark():
    assert document("a.md", "The tide turns at noon, and the ferry leaves an hour later.\0").text.endswith("later.")


def test_items_that_are_all_typed_as_one_are_counted_and_other_numbers_stand():
    assert lines(markdown("1. Rope\n1. Tar\n1. Oil")) == ["1. Rope", "2. Tar", "3. Oil"]
    assert lines(markdown("1. Rope\n5. Tar\n9. Oil")) == ["1. Rope", "5. Tar", "9. Oil"]


def test_chinese_bold_that_ends_in_a_stop_loses_its_marks():
    assert markdown("**注意：**渡轮停航。").text == "注意：渡轮停航。"


def test_items_that_share_a_year_keep_it():
    assert lines(markdown("2019. Launched\n2019. Sold")) == ["2019. Launched", "2019. Sold"]
