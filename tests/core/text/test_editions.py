import pytest

from leadline.core.sources import path_words
from leadline.core.text.editions import Edition, cover, years


def edition(**parts):
    return Edition(**{name: frozenset(values.split()) for name, values in parts.items()})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("torque in revision C of the manual", edition(versions="c")),
        ("Revision A", edition(versions="a")),
        ("Which port does revision A of the pump use?", edition(versions="a")),
        ("between revision A and revision C", edition(versions="a c")),
        ("torque in rev a of the manual", edition(versions="a")),
        ("Is the revision a big one?", edition()),
        ("GPL version 2 and GPL Version 3.0", edition(versions="2 3")),
        ("Tramline v2.4.1, not 2.3.0", edition(versions="2.4.1 2.3")),
        ("the Second Edition, or the 3rd edition", edition(versions="2 3")),
        ("操作手册第三版", edition(versions="3")),
        ("sales between FY20 and FY'21", edition(years="2020 2021")),
        ("Q22023", edition(years="2023", quarters="2")),
        ("H1 FY2023", edition(years="2023", quarters="2")),
        ("2021年第三季度", edition(years="2021", quarters="3")),
        ("dated 1st July 2022", edition(years="2022", months="07")),
        ("minutes 2022-07-01", edition(years="2022", months="07")),
        ("minutes 2022 07", edition(years="2022", months="07")),
        ("minutes-may-2022", edition(years="2022", months="05")),
        ("the 3rd quarter of FY22", edition(years="2022", quarters="3")),
        ("Did Jan fly the F16?", edition()),
        ("the war of 1939-45, and the flood of 1854", edition(years="1939 1854")),
        ("It may cost $2019 or 1,2020 or 3.5", edition()),
    ],
)
def test_a_text_names_an_edition(text, named):
    assert Edition.named_in(text) == named


def test_the_rows_of_a_spreadsheet_are_no_cover():
    rows = ["Date | Region", *(f"2023-03-{day:02} | South" for day in range(1, 30))]
    assert cover(["Orders", *rows]) == ["Orders"]
    assert "Oban | Scotland" in cover(["Form 7", "Annual report", "Tidewell", "For 2023", "Oban | Scotland"])


@pytest.mark.parametrize(
    ("earlier", "later"), [("v2.9", "v2.10"), ("Q3 2021", "2021"), ("2021", "Q1 2022"), ("revision B", "revision C")]
)
def test_editions_sort_by_version_and_then_by_period(earlier, later):
    assert Edition.named_in(earlier).order < Edition.named_in(later).order


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("/srv/a/b/clients/AnnualReport2021_final.pdf", ["Annual Report 2021 final", "clients", "b", "a"]),
        ("/ACME_2023Q2.tar.gz", ["ACME 2023 Q2", ""]),
        ("notes-v2.4.1.md", ["notes-v2.4.1"]),
        ("https://example.org/Fleet%20list?page=2", ["Fleet list", "example.org", "", "https:"]),
    ],
)
def test_a_path_is_read_as_words(source, words):
    assert path_words(source) == words


def test_a_year_is_found_after_a_chinese_comma_and_not_within_a_figure():
    assert years("曾专设短兵项目，2009年再设。1,2010 or 3.2011") == {"2009"}
