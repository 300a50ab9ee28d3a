"""The lists of other stories on a news page: told by their label, or by their linked headlines."""

import re
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from leadline.parsers.wrapping import width

_LABEL = re.compile(
    r"\W*((相[关關]|推[荐薦]|[热熱][门門点點]|精彩|延伸|[扩拓]展|最新|更多|今日|编辑|往期|为[你您])"
    r"(新[闻聞]|[阅閱][读讀]|推[荐薦]|文章|报道|報[道導]|资讯|内容|热点|要闻|[链鏈]接|稿件|回顾|精选)"
    r"|猜[你您]喜欢|大家都在看|.{0,4}排行榜?|[上下]一[篇条]"
    r"|(related|more|other|top|popular|latest|recent|recommended|trending|similar)"
    r" (stories|articles|news|posts|headlines|coverage|must-reads|for you|now)( (from|in|on) .+)?"
    r"|more from .+|most (read|popular|viewed|shared)|read (more|next|also)|also read|up next|don.t miss|trending"
    r"|related(?=:)|(previous|next) (story|article|post)"
    r"|you (may|might) (also )?(like|be interested in)|editor.?s.? picks)\W*",
    re.IGNORECASE,
)
_NEWS_TAGS = (
    "//meta[@property='article:published_time' or @name='pubdate' or @name='publishdate'] | //article[.//h1][.//time]"
    " | //@class[contains(., 'byline') or contains(., 'dateline')]"
)
_NEWS_TYPE = re.compile(r'"(\w*NewsArticle|BlogPosting)"')
_NEWS_SITE = re.compile("ICP[备证備]|责任编辑|責任編輯|责编")
_ADDRESS = "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"
_INLINE = ("a", "span", "b", "strong", "em", "i", "u", "font")
_SHORTEST_HEADLINE = 18
"""In columns. The entries of a menu are shorter."""
_LONGEST_DATELINE, _LONGEST_LABEL, _LONGEST_TEASER, _FEWEST_TEASERS = 30, 40, 400, 3


def length(element: Any) -> int:
    """How much text an element holds."""
    return int(element.xpath("string-length(normalize-space())"))


def news_site(root: Any) -> str | None:
    """The domain of a page that holds one story, or "" if it does not say. None for a page of any other kind.

    On those, a run of linked titles with a line each may be the content, as in a manual.
    """
    is_story = (
        root.xpath(_NEWS_TAGS)
        or any(map(_NEWS_TYPE.search, root.xpath("//script[@type='application/ld+json']/text()")))
        or _NEWS_SITE.search(root.text_content())
    )
    return _domain(next(iter(root.xpath(_ADDRESS)), "")) if is_story else None


def drop_labelled_lists(root: Any) -> None:
    for text in root.xpath("//text()[string-length() > 3][normalize-space()]"):
        if text.is_text and len(text.strip()) < _LONGEST_LABEL and _LABEL.fullmatch(text):
            _drop_labelled_list(text.getparent())


def find_teasers(root: Any, site: str) -> list[Any]:
    """The boxes that hold little but teasers, and the teasers that stand in a row beside other things."""
    cards = _cards(root, site)
    counts, sizes = Counter[Any](), Counter[Any]()
    for card in cards:
        counts.update(card.iterancestors())
        sizes.update(dict.fromkeys(card.iterancestors(), length(card)))
    boxes = [
        box
        for box, count in counts.items()
        if count >= _FEWEST_TEASERS and length(box) < sizes[box] * 1.15 + _LONGEST_LABEL and box.find(".//h1") is None
    ]
    rows = Counter((card.getparent(), card.tag) for card in cards)
    found = dict.fromkeys(boxes + [card for card in cards if rows[card.getparent(), card.tag] >= _FEWEST_TEASERS])
    return [each for each in found if found.keys().isdisjoint(each.iterancestors())]


def is_links(element: Any, fewest: int = 3) -> bool:
    """Whether it is little but links, and their dates."""
    links = element.xpath(".//a[@href]")
    words = [len(re.sub(r"[\W\d]", "", each.text_content())) for each in (element, *links)]
    return len(links) >= fewest and sum(words[1:]) > words[0] * 0.7


def _cards(root: Any, site: str) -> list[Any]:
    """For each headline, the largest box that is about its story alone."""
    headlines = [link for link in root.iter("a") if _is_headline(link, site)]
    # A teaser may link to its story twice. An address that comes more often is a placeholder, for a script to fill.
    uses = Counter(link.get("href") for link in headlines)
    stories: dict[Any, set[Any]] = {}
    for link in headlines:
        for box in link.iterancestors():
            stories.setdefault(box, set()).add(link if uses[link.get("href")] > 2 else link.get("href"))
    cards = []
    for card in headlines:
        for box in card.iterancestors():
            if len(stories[box]) > 1 or length(box) > _LONGEST_TEASER or box.find(".//h1") is not None or card is root:
                break
            card = box
        cards.append(card)
    return [card for card in dict.fromkeys(cards) if card.tag not in _INLINE[1:] and not _is_in_data(card)]


def _is_headline(link: Any, site: str) -> bool:
    """Whether a link leads to another page of the site, and is a line of its own and no part of a sentence."""
    address, words = link.get("href"), link.text_content().strip() or link.get("aria-label", "")
    if address is None or re.match("#.", address) or width(words) < _SHORTEST_HEADLINE:
        return False
    if site and _domain(address) not in ("", site):
        return False
    line = _line_of(link)
    beside = line.xpath(".//text()[not(ancestor::a)]" if line.tag == "p" else "text()")
    return len("".join("".join(beside).split())) < _LONGEST_DATELINE


def _line_of(element: Any) -> Any:
    return next((box for box in (element, *element.iterancestors()) if box.tag not in _INLINE), element)


def _is_in_data(card: Any) -> bool:
    return bool(card.xpath("self::tr[td[4]] | ancestor-or-self::table[1][tr/th or */tr/th]"))


def _domain(address: str) -> str:
    """The name that a site's hosts share, as `example` in news.example.co.uk."""
    try:
        names = (urlsplit(address).hostname or "").split(".")[:-1]
    except ValueError:
        return ""
    return next((name for name in reversed(names) if name not in ("co", "com", "org", "net", "gov", "ac", "edu")), "")


def _drop_labelled_list(label: Any) -> None:
    """The label stands in the list's box or just before it, or else opens the line of a single link."""
    line, size = _line_of(label), len(label.text.strip())
    linked = sum(map(length, line.findall(".//a[@href]")))
    is_one_link = linked > size and length(line) < linked + size + 8
    if is_one_link and line.tag in ("p", "div", "li") and line.getparent() is not None:
        line.drop_tree()
        return
    for above in (label, *label.iterancestors())[:4]:
        if above.getparent() is None or length(above) > length(label) + 8:
            return
        stories: list[Any] = []
        for after in (each for each in above.itersiblings() if length(each)):
            if not _leads_away(after) or (stories and after.tag != stories[0].tag):
                break
            stories.append(after)
        if sum(len(each.xpath("descendant-or-self::a[@href]")) for each in stories) > 1:
            for each in (above, *stories):
                each.drop_tree()
            return


def _leads_away(element: Any) -> bool:
    """Whether it is a link, a teaser, or a list of such. A table is none, nor is a paragraph with a link in it."""
    if element.find(".//th") is not None:
        return False
    if element.tag == "a" or is_links(element, fewest=1):
        return True
    if element.tag == "p" or not element.xpath(".//a[@href]"):
        return False
    if element.tag in ("ul", "ol"):
        return all(length(item) < _LONGEST_TEASER and item.xpath(".//a[@href]") for item in element if length(item))
    return sum(map(length, _cards(element, ""))) > length(element) * 0.8
