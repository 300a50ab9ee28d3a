"""What surrounds an article where no tag names it, as on most Chinese news sites: told by where the prose lies."""

import re
from collections import Counter
from typing import Any

from lxml import etree

_BOXES = ("div", "ul", "ol", "dl", "table", "td", "section", "aside", "p", "center")
_PROSE = re.compile(r"[。！？]|[a-z][.!?](\s|$)")
_FOOTER = re.compile(r"ICP[备证備]|公网安备|版[权權]所有(?![人者权權])|(©|(?i:copyright)( ?\([cC]\))?) ?\d{4}")
_NEWS_SITE = re.compile("ICP[备证備]|责任编辑|責任編輯|责编")
_OTHER_STORIES = re.compile(
    r"\W*((相关|推荐|热门|热点|精彩|延伸|最新|更多|今日|编辑)(新闻|阅读|推荐|文章|报道|资讯|内容|热点|要闻)|猜你喜欢|.{0,4}排行榜?"
    r"|(related|more|top|popular|latest|recommended) (stories|articles|news|posts)|most (read|popular)|read more)\W*",
    re.IGNORECASE,
)
_ARTICLE_SHARE, _SHORTEST_ARTICLE = 0.7, 80
"""The box that holds this share of the page's prose, and this many characters of it, is its article."""
_LONGEST_FOOTER, _LONGEST_TEASER = 700, 300


def drop_surroundings(root: Any) -> None:
    """Drop the lists of other stories, and a footer that follows the article."""
    for text in root.xpath("//text()[string-length(normalize-space()) > 3 and string-length(normalize-space()) < 24]"):
        if _OTHER_STORIES.fullmatch(text) and text.is_text:
            _drop_labelled_list(text.getparent())
    # Elsewhere a run of linked titles with a line each may be the content, as in a manual.
    teasers = list(filter(_is_teasers, root.iter(*_BOXES))) if _NEWS_SITE.search(root.text_content()) else []
    if (article := _article(root, set(teasers))) is None:
        return
    for above in (article, *article.iterancestors()):
        for beside in list(above.itersiblings(etree.Element)):
            _drop_around(beside)
    for box in teasers:
        if box.getparent() is not None and article not in (box, *box.iterancestors()):
            box.drop_tree()


def _article(root: Any, teasers: set[Any]) -> Any:
    prose: Counter[Any] = Counter()
    for text in root.xpath("//text()[string-length() > 15][not(ancestor::a)]"):
        if _PROSE.search(text) and not _FOOTER.search(text):
            holder = text.getparent() if text.is_text else text.getparent().getparent()
            if teasers.isdisjoint(holder.iterancestors()):
                prose[holder] += len(text.strip())
    total, within = prose.total(), Counter[Any]()
    for holder, size in prose.items():
        within.update(dict.fromkeys((holder, *holder.iterancestors()), size))
    boxes = [box for box, size in within.items() if size >= max(total * _ARTICLE_SHARE, _SHORTEST_ARTICLE)]
    return max(boxes, key=lambda box: len(list(box.iterancestors())), default=None)


def _drop_around(element: Any) -> None:
    """A box with prose of its own, such as a reader's comment, is searched for those that have none."""
    if element.tag not in _BOXES:
        return
    text = "".join(element.text_content().split())
    is_footer = len(text) < _LONGEST_FOOTER and _FOOTER.search(element.text_content()) and not _has_content(element)
    if is_footer or (element.tag == "div" and _is_links(element) and not _has_content(element)):
        element.drop_tree()
    else:
        for child in list(element.iterchildren(*_BOXES)):
            _drop_around(child)


def _has_content(element: Any) -> bool:
    lines = element.xpath(".//text()[string-length(normalize-space()) > 50][not(ancestor::a)]")
    has_prose = any(_PROSE.search(line) and not _FOOTER.search(line) for line in lines)
    return has_prose or bool(element.xpath(".//h1 | .//pre | .//th"))


def _drop_labelled_list(label: Any) -> None:
    """The label stands in the list's box, or just before it."""
    for above in (label, *label.iterancestors())[:4]:
        if above.getparent() is None or len(above.text_content().strip()) > len(label.text_content().strip()) + 8:
            return
        if (after := above.getnext()) is not None and (_is_links(after, fewest=2) or _is_teasers(after)):
            while (more := after.getnext()) is not None and more.tag == after.tag and _is_links(more, fewest=1):
                more.drop_tree()
            after.drop_tree()
            above.drop_tree()
            return


def _is_teasers(element: Any) -> bool:
    """Whether nearly all that it holds are like boxes, each with a linked headline and at most a few lines."""
    if len(element) < 3 or len({child.tag for child in element}) > 2:
        return False
    cards = element.xpath("*[not(self::p)][descendant-or-self::a[@href][string-length(normalize-space()) > 9]]")
    sizes = [int(each.xpath("string-length(normalize-space())")) for each in (element, *cards)]
    return len(cards) >= 3 and max(sizes[1:]) < _LONGEST_TEASER and sum(sizes[1:]) > sizes[0] * 0.8


def _is_links(element: Any, fewest: int = 3) -> bool:
    """Whether it is little but links, and their dates."""
    links = element.xpath(".//a[@href]")
    words = [len(re.sub(r"[\W\d]", "", each.text_content())) for each in (element, *links)]
    return len(links) >= fewest and sum(words[1:]) > words[0] * 0.7
