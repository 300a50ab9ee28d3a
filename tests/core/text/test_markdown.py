from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leadline.core.text.markdown import escape, plain


@given(st.text(alphabet="ab1 .)*_`[]()<>!#&;\\~-+=|:/", min_size=1).filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    opening, inline, _ = MarkdownIt().enable("strikethrough").parse(escape(text))
    assert opening.type == "paragraph_open"
    assert [(token.type, token.content) for token in inline.children] == [("text", " ".join(text.split()))]


def test_ordinary_text_is_left_alone():
    assert (
        escape("Corrie & Daughters owe 3 < 4 on file_name (A-1).") == "Corrie & Daughters owe 3 < 4 on file_name (A-1)."
    )


def test_plain_keeps_the_words_and_drops_the_targets():
    assert plain("A **bold** [link](http://x) ![](y.png)and `code`") == "A bold link and code"
