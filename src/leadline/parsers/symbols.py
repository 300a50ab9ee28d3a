"""Fonts that draw other characters than their codes name. In Symbol, `m` is μ and a hyphen is the minus sign."""

import re

_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20)),
    **dict(enumerate("‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x60)),
    **dict(enumerate("ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA1)),
    **dict(enumerate("⟩∫", 0xF1)),
}
_TICKS = dict(enumerate("✗✓☒☑", 0xFB))
"""These are Wingdings'. Symbol has only pieces of tall brackets there."""
_WINGDINGS = {**_TICKS, 0x20: " ", 0x6F: "☐", 0x71: "☐", 0xA8: "☐", 0x78: "☒", 0xDF: "←", 0xE0: "→", 0xE8: "→"}
_PRIVATE = re.compile("(^[\uf020-\uf0fa](?=\\s))|[\uf020-\uf0ff]")


def in_font(text: str, font: str | None) -> str:
    """Text as its font draws it. Office stores a symbol under its code, or under that code plus U+F000."""
    name = (font or "").strip("'\" ").lower()
    if name in ("symbol", "symbolmt"):
        return "".join(_SYMBOL.get(_code(character), character) for character in text)
    if name == "wingdings":
        return "".join(
            _WINGDINGS.get(code := _code(character), "•" if 0x20 < code < 0x100 and code != 0xA0 else character)
            for character in text
        )
    return text


def in_unknown_font(text: str) -> str:
    """Symbols whose font is not told. One that opens a line alone is a bullet, and nearly all others are Symbol's."""
    return _PRIVATE.sub(lambda found: "•" if found[1] else (_SYMBOL | _TICKS).get(_code(found[0]), found[0]), text)


def _code(character: str) -> int:
    return ord(character) - 0xF000 if "\uf020" <= character <= "\uf0ff" else ord(character)
