import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.decoding import decode

CHINESE = "灯塔每晚八点点亮。渡轮在大雾天气停航，请乘客留意公告。\n"
SAVED = [
    *[(CHINESE, encoding) for encoding in ("gb18030", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")],
    ("仓库,城市\n甲,成都\n", "gbk"),
    ("燈塔每晚八點點亮。渡輪在大霧天氣停航。\n", "big5"),
    ("灯台は毎晩八時に点灯します。\n", "shift_jis"),
    ("灯台は毎晩八時に点灯します。\n", "iso2022_jp"),
    ("The café’s “special” costs 5 €.\n", "cp1252"),
    ("Spotkanie odbędzie się w środę w Łodzi.\n", "cp1250"),
    ("Маяк зажигают каждый вечер в восемь.\n", "cp1251"),
    ("Plain words only.\n", "utf-16-le"),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED)
@pytest.mark.parametrize("before", ["", "Many plain lines come first.\n" * 5000], ids=["alone", "late"])
def test_an_ordinary_encoding_gives_the_same_text_as_utf8(text, encoding, before):
    assert decode((before + text).encode(encoding)) == before + text


@pytest.mark.parametrize("encoding", ["iso2022_jp", "utf-16", "utf-16-le"])
def test_a_long_line_whose_bytes_all_look_like_ascii_is_read(encoding):
    text = "1. " + "あいうえおかきくけこ" * 20 + "。\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_the_first_character_outside_ascii_may_come_late(encoding):
    text = "Many plain lines come first.\n" * 10_000 + "The café’s “special” costs 5 €.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("A naïve guess.\n" * 50, "cp1252"),
        *[(text, "cp1250") for text in ("Dvořák", "Wałęsa", "Kőszeg felől jövő")],
        ("Rīga ir skaista pilsēta", "cp1257"),
        ("Привет", "cp1251"),
        ("name\n张三", "gbk"),
    ],
    ids=lambda value: value[:12],
)
def test_a_few_words_outside_ascii_are_enough(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_long_file_is_detected():
    assert decode((CHINESE * 3000).encode("gbk")) == CHINESE * 3000


def test_every_line_end_becomes_a_newline():
    assert decode(b"a\r\nb\rc\n") == "a\nb\nc\n"


def test_a_declared_charset_settles_what_detection_cannot():
    assert decode("東京".encode("euc_jp"), "EUC-JP") == "東京"
    assert decode("東京".encode("iso2022_jp"), "ISO-2022-JP") == "東京"
    assert decode("déjà vu".encode("cp1252"), "windows-1252") == "déjà vu"
    assert decode("środa".encode("iso8859-2"), "ISO-8859-2") == "środa"


def test_a_declared_charset_is_read_as_its_superset():
    assert decode("朱镕基".encode("gbk"), "gb2312") == "朱镕基"
    assert decode("“quoted”".encode("cp1252"), "iso-8859-1") == "“quoted”"


@pytest.mark.parametrize("declared", ["utf-8", "utf-16", "no-such-charset", "zip"])
def test_a_wrong_declaration_is_ignored(declared):
    assert decode(CHINESE.encode("gbk"), declared) == CHINESE
    assert decode(CHINESE.encode(), "iso-8859-1") == CHINESE
    assert decode(CHINESE.encode("utf-16"), "iso-8859-1") == CHINESE


def test_utf8_that_was_cut_short_is_still_utf8():
    assert decode(CHINESE.encode()[:-2]).startswith("灯塔每晚八点点亮。")


@pytest.mark.parametrize("stray", [b"\xff", b"\xa0", "灯".encode()[:2]])
@pytest.mark.parametrize("declared", [None, "utf-8"])
def test_chinese_with_a_stray_byte_is_still_utf8(stray, declared):
    text = f"这是今天的公告。{CHINESE}"
    assert decode(text.encode() + stray + text.encode(), declared) == f"{text}\ufffd{text}"


@pytest.mark.parametrize(("text", "encoding"), [("المنارة تضاء كل مساء", "cp1256"), ("Маяк зажигают", "koi8-r")])
def test_an_encoding_that_fits_any_bytes_is_read_when_it_is_declared(text, encoding):
    assert decode(text.encode(encoding), encoding) == text


@given(st.binary(max_size=200))
def test_any_bytes_give_text(data):
    assert "\r" not in decode(data)


@pytest.mark.parametrize("stray", [b"\xff", b"\x92", b"\xe9"])
def test_western_text_that_is_declared_as_utf8_stays_so_despite_a_stray_byte(stray):
    text = "The café’s “special” costs 5 €. "
    assert decode(text.encode() + stray + text.encode(), "utf-8") == f"{text}\ufffd{text}"
