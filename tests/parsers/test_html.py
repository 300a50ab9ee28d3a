import pytest

from leadline.core.errors import ReadError, UnsupportedError
from tests.parsers.samples import PARAGRAPH, document, lines, marked, outline

LINKS = "".join(f"<li><a href='/{name}'>{name}</a></li>" for name in ("Home", "Ships", "Jobs"))


def page(body, head=""):
    return document("page.html", f"<html><head>{head}</head><body>{body}</body></html>")


def test_the_sites_boilerplate_is_dropped():
    doc = page(
        f"<header>Port Ltd</header><nav>{LINKS}</nav><script>go()</script><div hidden>Secret</div>"
        f"<h1>Tides<a href='#t'>¶</a></h1><p>{PARAGRAPH}</p><footer>Privacy</footer>",
        "<title>Tides | Port Ltd</title>",
    )
    assert (doc.title, lines(doc), outline(doc)) == ("Tides", ["Tides", PARAGRAPH], [(1, "Tides")])


def test_what_only_looks_like_boilerplate_is_kept_as_debris():
    doc = page(f"<ul>{LINKS}</ul><p>{PARAGRAPH}</p><div class='cookie-bar'>We use cookies.</div>")
    assert marked(doc, "debris") == ["- Home", "- Ships", "- Jobs", "We use cookies."]


def test_a_careless_class_or_a_sections_name_loses_no_content():
    doc = page(f"<div class='has-sidebar'><p>{PARAGRAPH}</p><section id='cookies'><p>Bake them.</p></section></div>")
    assert (lines(doc), doc.blocks) == ([PARAGRAPH, "Bake them."], ())


def test_only_blocks_and_breaks_end_a_line():
    doc = page(
        "<p>The <b>ti</b>de\nturns.</p><p>灯塔\n点亮</p>"
        "<p>Ann<br>Oban</p><ol start=3><li><p>Rope</p><li>10<sup>6</sup></ol>"
    )
    assert lines(doc) == ["The tide turns.", "灯塔点亮", "Ann", "Oban", "3. Rope", "4. 10⁶"]


def test_spanning_cells_stay_under_their_columns():
    doc = page(
        "<table><tr><th>Port<th>Day<th>Tide<tr><td rowspan=2>Oban<td>Mon<td>4.1<tr><td>Tue<td>3.9"
        "<tr><td colspan=2>Mean<td>4.0</table>"
    )
    assert lines(doc) == ["Port | Day | Tide", "Oban | Mon | 4.1", "Oban | Tue | 3.9", "Mean | | 4.0"]
    assert doc.blocks[0].header == "Port | Day | Tide"


def test_a_table_that_lays_out_the_page_is_no_table():
    doc = page(f"<table><tr><td>Logo<td><h1>Tides</h1><tr><td>Side<td><p>{PARAGRAPH}</table>")
    assert (marked(doc, "table"), outline(doc)) == ([], [(1, "Tides")])


def test_bold_lines_head_a_page_that_has_no_headings():
    doc = page(f"<p>{PARAGRAPH}<p><b>Fees</b><p>{PARAGRAPH}")
    assert outline(doc) == [(1, "Fees")]


def test_the_charset_in_the_page_is_used():
    assert document("a.html", '<meta charset="euc-jp"><p>東京'.encode("euc_jp")).text == "東京"


def test_text_after_the_end_tag_is_kept():
    assert lines(document("a.html", "<html><body><p>One</p></body></html><p>Two</p>")) == ["One", "Two"]


def test_a_page_that_scripts_would_fill_says_so():
    with pytest.raises(UnsupportedError, match="JavaScript"):
        page("<div id='app'></div><script src='app.js'></script>")


def test_endless_nesting_is_refused():
    with pytest.raises(ReadError, match="too deeply"):
        page("<div>" * 5000 + "lost")


def test_nested_items_are_indented():
    assert lines(page("<ul><li>Ships<ol><li>Iona</ol><li>Crew</ul>")) == ["- Ships", "  1. Iona", "- Crew"]


def test_the_headers_and_footers_of_cards_are_content():
    cards = "".join(
        f'<div class="card"><header>{name}</header><p>It sails daily.</p><footer>{fare} euros</footer></div>'
        for name, fare in (("Iona", 10), ("Mull", 20))
    )
    doc = document("a.html", f"<body><header>Site</header>{cards}<footer>Copyright</footer></body>")
    assert lines(doc) == ["Iona", "It sails daily.", "10 euros", "Mull", "It sails daily.", "20 euros"]


def test_a_negative_power_is_not_a_range():
    assert document("a.html", "<p>About 10<sup>-6</sup> m.</p>").text == "About 10⁻⁶ m."


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('It costs <span style="text-decoration: line-through">4</span>5.', "It costs 5."),
        ('It bears 10<span style="vertical-align:super">3</span> t.', "It bears 10³ t."),
        ("It rose to 40<sup><a href='#n'>2,3</a></sup> on the 1<sup>st</sup>.", "It rose to 40²,³ on the 1st."),
        ("<ruby>灯<rp>(</rp><rt>dēng</rt><rp>)</rp></ruby>塔", "灯塔"),
        ("<ruby><rb>灯<rp>(<rt>dēng<rp>)<rb>塔<rt>tǎ</ruby>很高", "灯塔很高"),
        ("<ol type=a><li>Rope<li value=4>Tar<li>Oil</ol>", "a. Rope\nd. Tar\ne. Oil"),
    ],
)
def test_text_is_read_as_a_browser_shows_it(body, text):
    assert page(body).text == text


def test_a_class_strikes_and_raises_text_unless_its_rule_is_for_some_other_place():
    struck = "{text-decoration:line-through}"
    style = f"<style>.c1{struck}.c2{{vertical-align:super}}.done .c0{struck}</style>"
    body = "<p class=c0>It takes <span class=c1>90 </span>30 days and 10<span class='c0 c2'>3</span> t."
    assert page(body, style).text == "It takes 30 days and 10³ t."


def test_a_footer_ends_its_table_and_ticks_and_struck_cells_keep_their_columns():
    doc = page(
        "<table><thead><tr><th>Ship<th>Was<th>Cars</thead><tfoot><tr><td>All<td>9<td>1</tfoot>"
        "<tbody><tr><td>Iona<td style='text-decoration:line-through'>4<td><img alt=Yes></table>"
    )
    assert lines(doc) == ["Ship | Was | Cars", "Iona | | Yes", "All | 9 | 1"]


def test_a_header_of_two_tiers_gives_each_column_one_name():
    doc = page(
        "<table><tr><th rowspan=2>Port<th colspan=2>2023<th colspan=2>2024<tr><th>In<th>Out<th>In<th>Out"
        "<tr><td>Oban<td>1<td>2<td>3<td>4<tr><td>Uig<td>5<td>6<td>7<td>8</table>"
    )
    assert lines(doc)[:2] == ["Port | 2023 In | 2023 Out | 2024 In | 2024 Out", "Oban | 1 | 2 | 3 | 4"]


STORY = ["港务局今天宣布，新的渡轮码头将于六月启用，届时每天有十二班船往返两岸。"] * 4
STORIES = "".join(
    f"<li><a href='/{n}.html'>大雾导致航班停运，旅客滞留码头第{n}天</a><span>2024-03-0{n}</span>" for n in range(1, 5)
)
FOOTER = (
    "<a href=/a>关于我们</a> | <a href=/b>联系方式</a><br>海港新闻网 版权所有 京ICP备00000000号<br>举报电话：010-0000"
)


@pytest.mark.parametrize(
    "layout",
    [
        "<div class=l><div class=t>{story}</div><div class=x><h3>相关新闻</h3><ul>{stories}</ul></div></div>"
        "<div id=d>{footer}</div>",
        "<div class=t>{story}<p><b>【延伸阅读】</b></p><ul>{stories}</ul></div>"
        "<div class=r><span>港城</span><ul>{stories}</ul></div><p>{footer}</p>",
        "<table><tr><td>{story}<td><div>24小时排行</div><ul>{stories}</ul></table><table><tr><td>{footer}</table>",
        "<div>{story}</div><div>"
        + f"<div><a href=/a>大雾导致航班停运，旅客滞留码头</a><p>{STORY[0]}</div>" * 5
        + "</div><p>{footer}",
    ],
    ids=["boxes", "within", "tables", "teasers"],
)
def test_a_news_page_loses_its_footer_and_its_other_stories(layout):
    story = "<h1>新码头六月启用</h1>" + "".join(f"<p>{line}</p>" for line in STORY)
    assert lines(page(layout.format(story=story, stories=STORIES, footer=FOOTER))) == ["新码头六月启用", *STORY]


def test_prose_after_the_article_stays_though_it_speaks_of_copyright():
    terms = f"<div><h2>Terms</h2><p>{PARAGRAPH[:99]}</p><p>Quoting is free. All rights reserved otherwise.</p></div>"
    assert lines(page(f"<div>{f'<p>{PARAGRAPH}</p>' * 3}</div>{terms}"))[3:5] == ["Terms", PARAGRAPH[:98]]


NEWS = (
    "<meta property='article:published_time' content='2024-03-09'><link rel=canonical href='https://www.port.co.uk/a'>"
)
REPORT = f"<h1>New pier opens</h1>{f'<p>{PARAGRAPH}</p>' * 2}"


def cards(count=4, site="https://news.port.co.uk"):
    return "".join(
        f"<div><h3><a href='{site}/{n}'>Fog stops the ferries for day {n}</a></h3><p>Many had to wait.</div>"
        for n in range(count)
    )


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (NEWS, f"<div>{REPORT}</div><section><h2>Around the coast</h2>{cards()}</section>"),
        (NEWS, f"<div>{cards()}</div><div>{REPORT}</div>"),
        (NEWS, f"<div>{REPORT}</div><div><div>{cards(2)}</div><div>{cards(2, '')}</div></div>"),
        ("", f"<article>{REPORT}<time></time></article><div>{cards()}</div>"),
        ("", f"<div>{REPORT}<h2>More from Port News</h2>{cards(2)}</div>"),
        (
            "",
            f"<div>{REPORT}<h2>You might also like…</h2><ul>{'<li>Why <a href=/f>fog</a> stops ships' * 3}</ul></div>",
        ),
        ("", f"<div>{REPORT}<p><b>Read more:</b> <a href=/f>Fog stops the ferries again</a></p></div>"),
        ("", f"<div>{REPORT}<p>下一篇：<a href=/f>大雾导致航班停运</a></p></div>"),
        ("", f"<div>{REPORT}</div><div><p>版权说明：{STORY[0] * 9}</p><ul><li>北京<li>京ICP备00000000号</ul></div>"),
    ],
    ids=["after", "before", "grid", "article", "label", "items", "line", "next", "licence"],
)
def test_a_story_loses_the_teasers_of_other_stories(head, body):
    assert lines(page(body, head)) == ["New pier opens", PARAGRAPH, PARAGRAPH]


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", f"<div>{REPORT}</div><div>{cards()}</div>"),
        (NEWS, f"<div>{REPORT}<div>{cards()}</div></div>"),
        (NEWS, f"<div>{REPORT}</div><div>{cards(site='https://books.co.uk')}</div>"),
    ],
    ids=["manual", "among paragraphs", "other sites"],
)
def test_an_authors_own_list_of_links_stays(head, body):
    assert page(body, head).text.count("Many had to wait") == 4


def test_paragraphs_that_link_to_earlier_stories_are_no_teasers():
    linked = "<p><span>Many had to wait on the quay, as we told in</span> <a href=/{}>our report on the fog</a>."
    assert page(f"<div>{''.join(map(linked.format, 'abc'))}</div><div>{REPORT}</div>", NEWS).text.count("Many had") == 3
