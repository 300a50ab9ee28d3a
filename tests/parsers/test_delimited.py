import pytest

from tests.parsers.samples import document, lines, marked, reading

ROWS = ["depot | city | staff", "North | Köln, DE | 12", "South | Oban | 7"]


@pytest.mark.parametrize(
    "content",
    [
        'depot,city,staff\nNorth,"Köln, DE",12\nSouth,Oban,7\n',
        "depot;city;staff\r\nNorth;Köln, DE;12\r\n;;\r\nSouth;Oban;7\r\n".encode("cp1252"),
        "depot\tcity\tstaff\nNorth\tKöln, DE\t12\nSouth\tOban\t7\n".encode("utf-16"),
        "sep=|\ndepot|city|staff\nNorth|Köln, DE|12\n\nSouth|Oban|7",
        ',depot , city , staff,\n,North , "Köln,\nDE",12,\n,South,Oban,7,',
    ],
    ids=["commas", "semicolons", "tabs", "hint", "padded"],
)
def test_however_it_was_saved_a_table_is_the_same(content):
    doc = document("depots.csv", content)
    assert (lines(doc), doc.blocks[0].header) == (ROWS, ROWS[0])


def test_title_rows_are_text_above_the_table():
    doc = document(
        "a.csv", "Depots, all regions\nExported today;;\n\ndepot;city;staff\nNorth;Köln, DE;12\nSouth;Oban;7"
    )
    assert lines(doc) == ["Depots, all regions", "Exported today", *ROWS]
    assert (marked(doc, "table"), doc.blocks[0].header) == (ROWS, ROWS[0])


def test_a_second_table_has_its_own_header():
    doc = document("a.csv", "depot,staff\nNorth,12\n\nFleet\nship,tons\nIona,900\n")
    assert [block.header for block in doc.blocks] == ["depot | staff", "ship | tons"]


def test_an_open_quote_swallows_no_rows():
    found = reading("a.csv", 'ship,note\nIona,"late\nMull,early\n')
    assert lines(found.documents[0]) == ["ship | note", 'Iona | "late', "Mull | early"]
    assert "line 2" in found.warnings[0]


def test_a_very_long_cell_is_read():
    assert len(document("a.csv", "a,b\n1," + "x" * 200_000).text) > 200_000


@pytest.mark.parametrize(
    ("content", "header"),
    [
        (
            "Port,2023,,2024,\n,In,Out,In,Out\nOban,1,2,3,4\nUig,5,6,7,8",
            "Port | 2023 In | 2023 Out | 2024 In | 2024 Out",
        ),
        ("Port,In,\nOban,1,2\nUig,5,6\nMull,7,8", "Port | In"),
        ("Port,Master,\nOban,Ann,Deputy\nUig,Bo,Acting\nMull,Cy,Deputy", "Port | Master"),
    ],
)
def test_a_second_row_joins_the_header_only_if_it_names_grouped_figures(content, header):
    assert lines(document("ports.csv", content))[0].rstrip(" |") == header


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Code,Country,\n,World,8.1bn\nCN,China,1400\nIN,India,1410", "| | World | 8.1bn"),
        ("Fruit,Apples,\nFruit,Pears,sold out\nFruit,Plums,3\nVeg,Leeks,4", "Fruit | Pears | sold out"),
        ("Ledger,Prepared by Ann,,\n,Q1,Q2,Q3\nRope,1,2,3\nTar,3,4,5", "| | Q1 | Q2 | Q3"),
    ],
)
def test_neither_a_title_nor_a_row_of_data_is_merged_with_the_header(text, kept):
    assert kept in lines(document("a.csv", text))
