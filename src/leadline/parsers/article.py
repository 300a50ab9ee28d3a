"""What surrounds an article where no tag names it, as on most Chinese news sites: told by where the prose lies."""

import re
from collections import Counter
from typing import Any

from lxml import etree

from leadline.parsers.teasers import drop_labelled_lists, find_teasers, is_links

_BOXES = ("div", "ul", "ol", "dl", "table", "td", "section", "aside", "p", "center")
_PROSE = re.compile(r"[。！？]|[a-z][.!?](\s|$)")
_FOOTER = re.compile(
    r"ICP[备证備]|公网安备|版[权權](所有(?![人者权權])|([说說声聲]明|保[护護])[:：])"
    r"|(©|(?i:copyright)( ?\([cC]\))?) ?\d{4}"
)
_ARTICLE_SHARE, _SHORTEST_ARTICLE = 0.7, 80
"""The box that holds this share of the page's prose, and this many characters of it, is its article."""
_LONGEST_FOOTER = 1000


def drop_surroundings(root: Any, site: str | None) -> None:
    """Drop the lists of other stories, and a footer that follows the article. `site` is what `news_site` gives."""
    drop_labelled_lists(root)
    teasers = [] if site is None else find_teasers(root, site)
    if (article := _article(root, set(teasers))) is None:
        return
    for box in teasers:
        if article not in box.iterancestors():  # Within the article, a list is the author's own.
            box.drop_tree()
    for above in (article, *article.iterancestors()):
        for beside in list(above.itersiblings(etree.Element)):
            _drop_around(beside)


def _article(root: Any, teasers: set[Any]) -> Any:
    prose: Counter[Any] = Counter()
    for text in root.xpath("//text()[string-length() > 15][not(ancestor::a)]"):
        if _PROSE.search(text) and not _FOOTER.search(text):
            holder = text.getparent() if text.is_text else text.getparent().getparent()
            if teasers.isdisjoint((holder, *holder.iterancestors())):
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
    if is_footer or (element.tag == "div" and is_links(element) and not _has_content(element)):
        element.drop_tree()
    else:
        for child in list(element.iterchildren(*_BOXES)):
            _drop_around(child)


def _has_content(element: Any) -> bool:
    lines = element.xpath(".//text()[string-length(normalize-space()) > 50][not(ancestor::a)]")
    has_prose = any(_PROSE.search(line) and not _FOOTER.search(line) for line in lines)
    return has_prose or bool(element.xpath(".//h1 | .//pre | .//th"))
