"""Which language a text is in, as far as choosing models and word rules needs to know."""

import re
import unicodedata

from leadline.core.text.wordlists import word_list

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_LATIN = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u1e00-\u1eff"
_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(f"[{_LATIN}]+")
_OTHER_LETTER = re.compile(rf"[^\W\d_{_LATIN}{HAN}]")
_SAMPLE = 2000


def language(text: str) -> str:
    """`en`, `zh` or `other`. Latin script counts as English until its words say otherwise, as does no script at all."""
    sample = unicodedata.normalize("NFKC", text[:_SAMPLE])
    words = _LATIN_WORD.findall(sample)
    if len(sample) - len(sample.encode("ascii", "ignore")) > len(words) * 0.5:  # Fewer could not outweigh them.
        han, other = len(_HAN.findall(sample)), len(_OTHER_LETTER.findall(sample))
        # An alphabet spends about five letters on a word, and a few foreign words do not change a text's language.
        if other > han * 0.5 and other > len(words) * 2:
            return "other"
        # Chinese borrows English names and terms, but not English grammar.
        grammar = sum(word in word_list("english-markers") for word in words)
        if han > len(words) * 0.5 + grammar * 2:
            return "zh"
    return "other" if _is_foreign(words) else "en"


def _is_foreign(words: list[str]) -> bool:
    # Capitalised words are left out, after the first: English is full of names such as "Le Havre" and "São Paulo".
    plain = [word.lower() for word in words[:1]] + list(filter(str.islower, words[1:]))
    english_markers, foreign_markers = word_list("english-markers"), word_list("foreign-markers")
    english = sum(map(english_markers.__contains__, plain))
    foreign = sum(word in foreign_markers or not word.isascii() for word in plain)
    return foreign >= max(2, len(plain) * 0.1) and foreign > english * 3
