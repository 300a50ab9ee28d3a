"""Telling a web page's content from what surrounds it."""

import re
from typing import Any

from lxml import etree

from leadline.core.records import Kind
from leadline.parsers.article import drop_surroundings
from leadline.parsers.teasers import length, news_site

_NO_TEXT = (
    "head",
    "script",
    "style",
    "template",
    "svg",
    "iframe",
    "canvas",
    "audio",
    "video",
    "select",
    "annotation",
    "rp",
    "rt",
)
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# The words that the authors of pages use, in `class` and `id`, for what is not the content.
_AROUND = re.compile(
    r"(^|[\s_-])(nav(bar|box|igation)?|menu|sidebar|breadcrumbs?|toc|footer|cookies?|consent|share|social|ads?|advert\w*"
    r"|promo|newsletter|subscribe|related|pagination|pager|noprint)($|[\s_-])",
    re.IGNORECASE,
)
_CITATIONS = re.compile(r"(^|[\s_-])(references|bibliography|ref-?list)($|[\s_-])", re.IGNORECASE)
_BUTTON = re.compile(r"[¶#§🔗\u200b\ue000-\uf8ff]?|\[\s*[^\W\d_]+( [^\W\d_]+)?\s*\]")


def drop_boilerplate(root: Any) -> Any:
    """The element that holds a page's content, without scripts, hidden text, menus, or the site's header and footer."""
    site = news_site(root)
    etree.strip_elements(root, *_NO_TEXT, with_tail=False)
    # Pages are careless with their tags, so nothing that holds most of the text is taken at its word.
    most = length(root) * 0.6
    for element in root.xpath("//nav | //header | //footer | //button | //noscript | //*[@role or @hidden or @style]"):
        if element.getparent() is not None and _is_boilerplate(element) and length(element) < most:
            element.drop_tree()
    for heading in root.xpath("//h1 | //h2 | //h3 | //h4 | //h5 | //h6 | //dt"):
        for button in heading.xpath(".//a | .//span[a] | following-sibling::*[1][self::span or self::a]"):
            if _BUTTON.fullmatch(button.text_content().strip()) and button.getparent() is not None:
                button.drop_tree()
    drop_surroundings(root, site)
    mains = root.xpath("//main | //*[@role='main']")
    main = max(mains, key=length, default=root)
    return main if length(main) >= length(root) * 0.4 else root


def kind_of(element: Any, total: int) -> Kind:
    """What an element is, going by its tag and its names. `total` is the length of the page's content."""
    names = f"{element.get('class', '')} {element.get('id', '')}"
    if element.get("role") == "doc-bibliography" or (element.tag in ("ol", "ul") and _CITATIONS.search(names)):
        return "references"
    if not _AROUND.search(names) and element.tag != "aside":
        return "prose"
    # A section's id is made from its heading, which may well be "Cookies" or "Related work".
    if element.tag in ("section", "article", "body", "h1", "h2", "h3", "h4", "h5", "h6", "p", "dt"):
        return "prose"
    if not _AROUND.search(element.get("class", "")) and "section" in names.split():
        return "prose"
    size = length(element)
    linked = sum(length(link) for link in element.iter("a"))
    if element.tag == "aside":
        return "debris" if linked > size * 0.4 else "prose"
    return "debris" if size < total * 0.5 and (size < 600 or linked > size * 0.3) else "prose"


def _is_boilerplate(element: Any) -> bool:
    if element.tag in ("header", "footer"):
        own = element.xpath("ancestor::article | ancestor::main | ancestor::section | ancestor::blockquote")
        return not own and not _in_a_card(element) and (element.tag == "footer" or not element.xpath(".//h1"))
    if element.tag == "button":
        return not element.xpath("ancestor::h2 | ancestor::h3 | ancestor::h4 | ancestor::dt") and length(element) < 30
    if element.tag in ("nav", "noscript") or element.get("role") in _ROLES:
        return True
    hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
    # A closed tab or answer is content that the reader can open.
    return bool(hidden) and element.get("role") != "tabpanel" and not element.xpath("self::p | .//p | .//math")


def _in_a_card(element: Any) -> bool:
    """Whether a header or footer belongs to one of several like boxes, such as posts or products."""
    box = element.getparent()
    neighbours = box.xpath("preceding-sibling::*[1] | following-sibling::*[1]")
    return any(
        (other.tag, other.get("class", "").split()[:1]) == (box.tag, box.get("class", "").split()[:1])
        and other.find(element.tag) is not None
        for other in neighbours
    )
