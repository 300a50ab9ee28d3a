import pytest

from leadline.core.text.language import language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2024",
        "ferry fares",
        "Where was the director of Le Voyage dans la Lune born?",
        "Keisuke Kuwata (桑田 佳祐, born 1956) is a Japanese singer.",
        "São Paulo and Mülheim an der Ruhr are cities.",
        "The α and β subunits bind in vitro.",
        "ＦＥＲＲＹ ＦＡＲＥＳ",
    ],
)
def test_english_stays_english_despite_foreign_names(text):
    assert language(text) == "en"


@pytest.mark.parametrize("text", ["灯塔几点点亮", "青岚电池（Qinglan Cells）的创办人是谁？", "⼈⺠"])
def test_chinese_is_recognised(text):
    assert language(text) == "zh"


@pytest.mark.parametrize(
    "text",
    [
        "Le phare est allumé tous les soirs pour guider les navires.",
        "Wann wurde der Leuchtturm gebaut?",
        "¿Quién diseñó el faro de la isla?",
        "O farol foi construído em 1874 para guiar os navios.",
        "De vuurtoren is gebouwd voor de schepen en wordt niet meer gebruikt.",
        "Latarnia została zbudowana przez rybaków, którzy się bali.",
        "Маяк был построен в 1874 году.",
        "灯台は毎晩八時に点灯します。",
        "등대는 매일 밤 켜집니다",
    ],
)
def test_other_languages_are_not_taken_for_english_or_chinese(text):
    assert language(text) == "other"
