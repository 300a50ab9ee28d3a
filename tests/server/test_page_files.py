import re

from leadline.server.routes.site import PAGE

SCRIPTS = {file: file.read_text("utf-8") for file in PAGE.rglob("*.js")}


def phrases(language):
    words = SCRIPTS[PAGE / "scripts" / "words" / f"{language}.js"]
    found = re.findall(r'(?ms)^  "?([\w.]+)"?:\s(.*?),$', words.partition("export const")[0])
    return {key: set(re.findall(r"\{(\w+)\}", text)) for key, text in found}


def test_both_languages_have_every_phrase_with_the_same_blanks():
    used = {key for text in SCRIPTS.values() for key in re.findall(r'\bt\("([\w.]+)"', text)}
    assert len(used) > 50
    assert used <= phrases("en").keys()
    assert phrases("en") == phrases("zh")


def test_chinese_has_a_phrase_for_every_code_that_the_program_gives_and_for_no_other():
    program = "".join(file.read_text("utf-8") for file in PAGE.parents[1].rglob("*.py"))
    causes = SCRIPTS[PAGE / "scripts" / "words" / "zh.js"].partition("export const causes")[2]
    translated = set(re.findall(r"(?m)^  (\w+):", causes))
    assert set(re.findall(r'\bcode ?= ?"(\w+)"', program)) - translated == {"cancelled"}  # The page shows it as Stop.
    assert {code for code in translated if f'"{code}"' not in program} == set()


def test_the_page_names_no_other_site():
    text = "".join(file.read_text("utf-8") for file in PAGE.rglob("*.*"))
    assert set(re.findall(r"https?://[\w.]+", text)) == {"http://www.w3.org"}
