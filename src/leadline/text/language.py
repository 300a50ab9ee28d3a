"""Which language a text is in, as far as choosing models and word rules needs to know."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_OTHER_LETTER = re.compile(rf"[^\W\d_A-Za-z{HAN}]")


def language(text: str) -> str:
    """`en`, `zh` or `other`. Text with no letters counts as English."""
    sample = text[:2000]
    han, words, other = (len(pattern.findall(sample)) for pattern in (_HAN, _LATIN_WORD, _OTHER_LETTER))
    if other > max(han, words) * 0.5:
        return "other"
    return "zh" if han > words * 0.5 else "en"
