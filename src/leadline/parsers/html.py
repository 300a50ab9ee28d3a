"""HTML. Scripts and what the page itself calls boilerplate are dropped; what only looks like it is kept, and marked.

Headings, lists, tables and code are kept, also in Confluence's storage format. Scripts are not run. Hidden text,
navigation, the site's header and footer, and whatever lies outside `<main>` are dropped.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

import lxml.html
from lxml import etree

from leadline.core.errors import ReadError
from leadline.core.records import Kind
from leadline.core.text.language import HAN
from leadline.parsers.boilerplate import drop_boilerplate, kind_of
from leadline.parsers.characters import as_code, one_line, raised
from leadline.parsers.draft import Draft, File, Grid, Part, Slot
from leadline.parsers.grids import spread
from leadline.parsers.headings import infer_headings
from leadline.parsers.lists import marker
from leadline.parsers.properties import Properties
from leadline.parsers.symbols import in_font
from leadline.parsers.tables import WIDEST_SPAN, table
from leadline.parsers.teasers import length
from leadline.parsers.titles import choose_title
from leadline.parsers.wrapping import ends_sentence, join, unwrap

_DECLARATION = re.compile(
    rb"""<meta[^>]{0,200}?charset\s*=\s*["']?([\w.:-]+)|<\?xml[^>]{0,50}encoding=["']([\w.:-]+)""", re.I
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = (
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer"
    " form header hr legend li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
BLOCKS = {*_HEADINGS, *_BLOCK_TAGS.split()}
_BOLD = re.compile(r"font-weight\s*:\s*(bold|[6-9]00)", re.IGNORECASE)
_BREAK = "\ufdd1"
"""Stands for `<br>`, since a newline in the source is only a space."""
_STRUCK = re.compile(r"text-decoration(-line)?\s*:[^;]*line-through", re.IGNORECASE)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_CLASS_RULE = re.compile(r"(?:^|\}|\*/|<!--)\s*+(?:span|td|p)?\.([\w-]++)\s*+\{([^{}]*+)(?=\})")
"""A rule for a class wherever it stands. One with a longer selector may not apply."""
_LONGEST_STRUCK = 2000
"""A tag that was never closed would strike out the rest of the page."""
_WRAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}，、。])\n\s*(?=[{HAN}])")
_CONFLUENCE = {
    r'<ac:parameter ac:name="title">([^<]*)</ac:parameter>': r"<span>\1 </span>",
    r"<ac:(parameter|task-id|task-uuid|placeholder)\b[^<>]*>[^<]*": r"<ac:\1>",
    r"<ac:task-status>complete": "<ac:task-status>☑ ",
    r"<ac:task-status>incomplete": "<ac:task-status>☐ ",
    r"<(/?)ac:plain-text-body>": r"<\1pre>",
    r"<(/?)ac:(task|rich-text-body|layout-cell)>": r"<\1div>",
    r'<ri:page [^<>]*?ri:content-title="([^"]*)"[^<>]*></ri:page>(?=\s*</ac:link>)': r"\1",
}
_FONT = re.compile(r"font-family\s*:\s*([^;,]+)", re.IGNORECASE)
_AUTHORS = ("citation_author", "dc.creator", "author", "article:author")
_DATES = (
    "citation_publication_date",
    "citation_date",
    "dc.date",
    "article:published_time",
    "datepublished",
    "date",
    "pubdate",
    "publishdate",
)
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)')
_NUMBERING = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}


def read(file: File) -> Iterator[Draft]:
    draft = page(file.text(declared_charset(file.data)))
    if not draft.parts and b"<script" in file.data.lower():
        file.warn("The page may need JavaScript; save it from a browser once it has loaded.", "needs_javascript")
    yield draft


def declared_charset(data: bytes) -> str | None:
    """The charset that a page names in a tag of its own."""
    declared = _DECLARATION.search(data[:8192])
    return (declared[1] or declared[2]).decode() if declared else None


def page(html: str) -> Draft:
    """A whole page."""
    root = _marked(parse(html))
    stated = one_line(root.findtext("head/title") or "")
    metadata = _properties(root).metadata
    walk = _Walk(drop_boilerplate(root))
    if sum(part.level > 0 for part in walk.parts) < 2:
        infer_headings(walk.parts, walk.bold, bare=False)
    # A page's <title> tends to add the site's name to its main heading.
    named = [
        part.text for part in walk.parts if 0 < part.level < 3 and stated.casefold().startswith(part.text.casefold())
    ]
    main = max(named, key=len, default="")
    title = main if len(main) > 3 else choose_title([], stated) or choose_title(walk.parts)
    return Draft(walk.parts, title, metadata=metadata)


def _properties(root: Any) -> Properties:
    """What a page tells search engines and reference managers of itself."""
    stated = defaultdict(list)
    for tag in root.iter("meta"):
        stated[(tag.get("name") or tag.get("property") or tag.get("itemprop", "")).lower()].append(tag.get("content"))
    linked = "".join(root.xpath("//script[@type='application/ld+json']/text()"))
    dates = [*(date for name in _DATES for date in stated[name]), *_LINKED_DATE.findall(linked)]
    return Properties(authors=next(filter(None, map(stated.get, _AUTHORS)), []), dates=dates)


def fragment(html: str) -> list[Part]:
    """The parts of some HTML within another format, where nothing is boilerplate."""
    root = _marked(parse(html))
    etree.strip_elements(root, "script", "style", "head", with_tail=False)
    return _Walk(root).parts


def parse(html: str) -> Any:
    """The tree of some HTML, however carelessly it was written."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Ruby may leave out its end tags, and the parser would then take the next character for part of a reading.
    html = re.sub(r"(?i)<(r[tp])>[^<]*+(?=<r[btp]>)", r"\g<0></\1>", html)
    html = _from_confluence(html) if "<ac:" in html else html
    # The parser drops whatever follows these end tags, and browsers do not.
    root = etree.fromstring(re.sub(r"(?i)</(body|html)\s*>", "", html).encode(errors="ignore") or b" ", parser)
    if any("depth" in error.message for error in parser.error_log):
        raise ReadError("Its tags nest too deeply to be read.")
    return parser.makeelement("html") if root is None else root


def _from_confluence(html: str) -> str:
    """Its storage format keeps code and the text of links in CDATA, which HTML takes for a comment."""
    html = re.sub(r"(?s)<!\[CDATA\[(.*?)\]\]>", lambda found: escape(found[1]), html)
    html = re.sub(r"<((?:ac|ri):[\w-]+)([^<>]*)/>", r"<\1\2></\1>", html)
    for pattern, replacement in _CONFLUENCE.items():
        html = re.sub(pattern, replacement, html)
    return html


def _marked(root: Any) -> Any:
    """A tree without struck-through text, and with its powers, symbols and inline code written as such."""
    _apply_classes(root)
    for element in root.xpath("/*//*[self::s or self::del or self::strike or self::sup or @style]"):
        style = element.get("style", "")
        if element.tag in ("s", "del", "strike") or _STRUCK.search(style):
            if length(element) >= _LONGEST_STRUCK:
                continue
            if element.tag in ("td", "th"):  # It keeps its place in the row.
                element[:], element.text = [], ""
            elif element.getparent() is not None:
                element.drop_tree()
        elif (element.tag == "sup" or _RAISED.search(style)) and raised(text := element.text_content()) != text:
            element[:], element.text = [], raised(text)
    for element in root.xpath("//*[@face or contains(@style, 'Symbol') or contains(@style, 'Wingdings')]"):
        font = element.get("face") or next(iter(_FONT.findall(element.get("style"))), None)
        for text in element.xpath("text() | span[not(@style)]/text()"):
            setattr(text.getparent(), "text" if text.is_text else "tail", in_font(text, font))
    for element in root.xpath("//*[self::code or self::tt][not(ancestor::pre or ancestor::code or .//br or .//pre)]"):
        element[:], element.text = [], as_code(element.text_content())
    return root


def _apply_classes(root: Any) -> None:
    """Google Docs and many editors strike and raise text by a class, whose rule is copied here to each element."""
    sheets = "".join(style.text or "" for style in root.iter("style"))
    rules = _CLASS_RULE.findall(sheets) if "line-through" in sheets or "super" in sheets else []
    if marking := {name: rule for name, rule in rules if _STRUCK.search(rule) or _RAISED.search(rule)}:
        for element in root.xpath("//*[@class]"):
            if found := [marking[name] for name in element.get("class").split() if name in marking]:
                element.set("style", ";".join([*found, element.get("style", "")]))


class _Walk:
    """Turns an element into `parts`. `bold` holds the indexes of those that are wholly in bold."""

    def __init__(self, root: Any) -> None:
        self.parts: list[Part] = []
        self.bold: set[int] = set()
        self._total = length(root)
        self._pieces: list[str] = []
        self._linked = self._strong = 0
        self._marker = ""
        self._listing = False
        self._items = 0
        self._links: list[int] = []
        self._visit(root, "prose", link=False, strong=False)
        self._flush("prose")
        self._mark_menus()

    def _visit(self, element: Any, kind: Kind, link: bool, strong: bool) -> None:
        tag = element.tag
        inner = kind
        if tag in BLOCKS:
            self._flush(kind)
            inner = kind_of(element, self._total) if kind == "prose" else kind
        if tag == "br":
            self._pieces.append(_BREAK)
        elif tag == "math":
            self._pieces.append(element.get("alttext") or element.text_content())
        elif tag == "pre":
            self.parts.append(Part(_preformatted(element), "code" if inner == "prose" else inner))
        elif tag in _HEADINGS and (text := _line(element)) and len(text) < 300:
            self.parts.append(Part(text, inner, _HEADINGS[tag] if inner != "debris" else 0))
            self._marker = ""
        elif tag == "table" and inner == "prose" and (rows := _grid(element)):
            self.parts += [Part(_line(caption)) for caption in element.findall("caption")] + table(rows)
        else:
            link = link or (tag == "a" and element.get("href") is not None)
            strong = strong or tag in ("b", "strong") or bool(_BOLD.search(element.get("style", "")))
            family = _NUMBERING.get(element.get("type"), "decimal") if tag == "ol" else "bullet"
            number = _number(element, "start", 1)
            self._add(element.text, link, strong)
            for child in element:
                if child.tag == "li":
                    self._flush(inner)
                    number = _number(child, "value", number)
                    self._marker, number = f"{marker(family, number)} ", number + 1
                self._items += child.tag == "li"
                self._visit(child, inner, link, strong)
                self._items -= child.tag == "li"
                self._add(child.tail, link, strong)
            if tag in BLOCKS:
                self._flush(inner)
                self._marker = "" if tag == "li" else self._marker

    def _add(self, text: str | None, link: bool, strong: bool) -> None:
        if text:
            self._pieces.append(text)
            self._linked += link * len(text.strip())
            self._strong += strong * len(text.strip())

    def _flush(self, kind: Kind) -> None:
        if not self._pieces:
            return
        size = sum(len(piece.strip()) for piece in self._pieces if piece != _BREAK)
        lines = [one_line(join(line.split("\n"))) for line in "".join(self._pieces).split(_BREAK)]
        for n, line in enumerate(unwrap([line for line in lines if line])):
            if self._strong >= size:
                self.bold.add(len(self.parts))
            if self._linked >= size * 0.8 and not (len(line) > 60 and ends_sentence(line)):
                self._links.append(len(self.parts))
            glue = "\n" if n or (self._marker and self._listing) else "\n\n"
            self.parts.append(Part(self._marker + line, kind, depth=self._items - bool(self._marker), glue=glue))
            self._listing, self._marker = bool(self._marker), ""
        self._pieces, self._linked, self._strong = [], 0, 0

    def _mark_menus(self) -> None:
        """Three lines in a row that are little but links are a menu, unless a sentence introduces them."""
        links = set(self._links)
        for start in (n for n in self._links if n - 1 not in links):
            end = next(n for n in range(start, len(self.parts) + 1) if n not in links)
            introduced = start > 0 and self.parts[start - 1].text.endswith((":", "："))
            if end - start >= 3 and not introduced and len(links) < len(self.parts):
                labelled = (
                    start > 0 and len(self.parts[start - 1].text) < 25 and not ends_sentence(self.parts[start - 1].text)
                )
                for part in self.parts[start - labelled : end]:
                    part.kind = "debris" if part.kind == "prose" and not part.level else part.kind


def _preformatted(element: Any) -> str:
    for line_break in element.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    return str(element.text_content())


def _line(element: Any) -> str:
    """An element's text on one line."""
    pieces = []
    for event, inner in etree.iterwalk(element, ("start", "end")):
        pieces.append(" " if inner.tag in BLOCKS or inner.tag == "br" else "")
        if event == "end" and inner.tag == "li" and inner.getnext() is not None:
            pieces[-1] = "; "
        if event == "start":
            pieces.append(inner.text or "")
        elif inner is not element:
            pieces.append(inner.tail or "")
    return one_line(_WRAP_IN_CHINESE.sub("", "".join(pieces)))


def _grid(element: Any) -> Grid:
    """The cells of a table of data, each under its column. A table that only lays the page out has none."""
    rows = element.xpath("tr | thead/tr | tbody/tr | form/tr") + element.xpath("tfoot/tr")
    named = bool(element.xpath("tr/th | */tr/th"))
    holds_page = not named and bool(element.xpath(".//table | .//h1 | .//h2 | .//h3 | .//pre"))
    if len(rows) < 2 or holds_page or element.get("role") == "presentation":
        return []
    grid = spread([_cell(cell, named) for cell in row.xpath("td | th")] for row in rows)
    longest = max((len(slot.text) for cells in grid for slot in cells), default=0)
    several = any(sum(bool(slot.text) for slot in cells) > 1 for cells in grid)
    return grid if several and (named or longest < 1000) else []


def _cell(element: Any, in_data: bool) -> Slot:
    """In a table of data, a picture that stands alone is a value, such as a tick."""
    text = _line(element) or (" ".join(element.xpath(".//img/@alt")) if in_data else "")
    heads = element.tag == "th" or element.getparent().getparent().tag == "thead"
    rows, columns = (_number(element, span, 1) or 1 for span in ("rowspan", "colspan"))
    return Slot(text, rows, min(columns, WIDEST_SPAN), heads)


def _number(element: Any, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default
