import re

from leadline.server.routes.site import PAGE

SCRIPTS = {file: file.read_text("utf-8") for file in PAGE.rglob("*.js")}


def phrases(language):
    found = re.findall(r'(?ms)^  "?([\w.]+)"?:\s(.*?),$', SCRIPTS[PAGE / "scripts" / "words" / f"{language}.js"])
    return {key: set(re.findall(r"\{(\w+)\}", text)) for key, text in found}


def test_both_languages_have_every_phrase_with_the_same_blanks():
    used = {key for text in SCRIPTS.values() for key in re.findall(r'\bt\("([\w.]+)"', text)}
    assert len(used) > 50
    assert used <= phrases("en").keys()
    assert phrases("en") == phrases("zh")


def test_the_page_names_no_other_site():
    text = "".join(file.read_text("utf-8") for file in PAGE.rglob("*.*"))
    assert set(re.findall(r"https?://[\w.]+", text)) == {"http://www.w3.org"}
