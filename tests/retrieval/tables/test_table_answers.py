"""Questions put to parsed tables. No model takes part in choosing a cell."""

from functools import cache
from types import SimpleNamespace

import pytest

from leadline.core.answers import Candidate
from leadline.core.text.periods import period_of
from leadline.retrieval.tables.answers import with_tables
from tests.parsers.samples import hits

REGIONS = ("North", "South", "North East")
ORDERS = [(1000 + n, n % 4 + 1, REGIONS[n % 3], ("Ann Lee", "Bo Chan")[n % 5 == 0], n % 7, 10 + n) for n in range(600)]
FILES = {
    "accounts.html": """<p>Our results were as follows (in millions, except per share amounts):</p><table>
        <tr><td></td><td></td><td>Years ended June 30,</td><td></td></tr>
        <tr><td></td><td>2019</td><td>2018</td><td>2017</td></tr>
        <tr><td>Sales:</td></tr>
        <tr><td>Freight</td><td>$ 1,452.4</td><td>$1,146.2</td><td>$1,036.9</td></tr>
        <tr><td>Other</td><td>44.1</td><td>56.7</td><td>—</td></tr>
        <tr><td></td><td>1,496.5</td><td>1,202.9</td><td>1,036.9</td></tr>
        <tr><td>Costs:</td></tr>
        <tr><td>Repairs and upkeep (1)</td><td>(120)</td><td>(100)</td><td>(140)</td></tr>
        <tr><td>Other</td><td>(9)</td><td>(7)</td><td>(8)</td></tr>
        <tr><td>Total costs</td><td>(129)</td><td>(107)</td><td>(148)</td></tr>
        <tr><td>Average fuel price</td><td>2.10</td><td>1.90</td><td>1.70</td></tr>
        <tr><td>Earnings per share</td><td>$2.97</td><td>$0.85</td><td>$2.24</td></tr>
        <tr><td>Tax rate</td><td>21.0%</td><td>24.5%</td><td>25.0%</td></tr></table>""",
    "stacked.md": "| | 2024 | | 2023 | |\n|-|-|-|-|-|\n| | In | Out | In | Out |\n| Hesk | 1 | 2 | 3 | 4 |\n"
    "| Orsa | 5 | 6 | 7 | 8 |",
    "panels.md": "| Port | Berths | Port | Berths |\n|-|-|-|-|\n| Hesk | 11 | Orsa | 5 |\n| Varde | 2 | Oban | 9 |",
    "orders.csv": "Order ID,Date,Region,Salesperson,Units,Sales\n"
    + "".join("{},2024-0{}-15,{},{},{},{}\n".format(*order) for order in ORDERS),
    "staff.csv": "Name;Team;Age;Salary;Start date\nAnn Voss;Deck;41;52.000,50;14/03/2019\n"
    "Ben Oak;Galley;29;38.500,00;01/07/2021\nCat Ng;Galley;35;44.000,00;03/07/2021\n",
    "mixed.csv": "Port,Currency,Dues,Fee,Ordered,Paid\nHesk,EUR,5,1,2024-03-01,2024-04-01\n"
    "Hesk,USD,7,tbd,2024-03-02,2024-03-09\nOrsa,EUR,9,2,2024-03-05,2024-05-01\nOrsa,EUR,9,3,2024-04-05,2024-05-01\n"
    "Oban,EUR,1,tbd,2024-04-05,2024-05-01\nOban,EUR,1,4,2024-04-05,2024-05-01\n",
    "times.md": "| Service | Varde | Hesk | Orsa |\n|-|-|-|-|\n| F1 | 06:30 | 07:10 | 08:05 |\n| F3 | 12:00 || 13:20 |",
    "drills.md": "| Drill | X100 | X200 |\n|-|-|-|\n| Weight | 1.2 kg | 1.6 kg |\n| Battery voltage | 12 V | 18 V |",
    "fuel.md": "The fuel bill was €4.2 million and €5.1 million in 2022 and 2023, respectively. Dues rose 3% to €80.",
    "plants.md": "We have plants in Norway, Chile and Korea. Their assets were:\n\n| | 2019 | 2018 |\n|-|-|-|\n"
    "| Assets: |\n| Norway | 40 | 30 |\n| Chile | 20 | 10 |\n| | 60 | 40 |",
    "tax.md": "| | 2019 | 2018 |\n|-|-|-|\n| Voyage revenue | 40 | 30 |\n| Net deferred tax liabilities | 6 | 5 |",
    "board.md": "| | Director | Meetings |\n|-|-|-|\n| 1. | Ann Voss | 4 |\n| 2. | Ben Oak | 7 |",
    "extras.md": "| Extra | Price | Notes |\n|-|-|-|\n| Locker | $2 | Lockers are emptied at night. |\n| Log | $12 | |",
    "parts.csv": "Model,Part\nX100,Filter\nX100,Belt\nX200,Hose\n",
    "march.csv": "Order ID,Region,Sales\n1,North,10\n2,North,20\n3,South,5\n",
    "april.csv": "Order ID,Region,Sales\n4,North,7\n5,North,8\n6,South,5\n",
    "options.md": "Option activity was:\n\n| | Shares | Exercise price |\n|-|-|-|\n"
    "| Outstanding at June 30, 2021 | 1,000 | $10 |\n"
    "| Granted | 300 | $12 |\n| Outstanding at June 30, 2022 | 1,300 | $11 |\n| Granted | 400 | $14 |\n"
    "| Exercised | (220) | $9 |\n| Outstanding at June 30, 2023 | 1,480 | $12 |\n"
    "| Exercisable at June 30, 2023 | 700 | $8 |",
    "goodwill.md": "Goodwill moved as follows:\n\n| | Freight | Total |\n|-|-|-|\n| At 1 January 2022 | $100 | $150 |\n"
    "| Acquisitions | 20 | 25 |\n| At 31 December 2022 | 120 | 175 |\n| Disposals | (6) | (8) |\n"
    "| At 31 December 2023 | 114 | 167 |\n| Acquisitions | 1 | 2 |\n| At 31 March 2024 | 115 | 169 |",
    "tickets.csv": "Ticket,Customer,Region,Amount\n1001,71,West,20\n1002,71,West,27\n1003,88,North,5\n",
    "picks.csv": "Qty,Part,Supplier\n12,Gasket,Acme\n30,Washer,Acme\n45,Washer,Borel\n",
    "till.csv": "Receipt,Type,Product,Qty\nR1,Sale,Lock,2\nR2,Refund,Lock,3\nR3,Refund,Bell,4\nR4,Sale,Lock,1\n",
    "pupils.md": "| | 2023 | 2024 | 2025 (projected) |\n|-|-|-|-|\n| Pupils | 412 | 436 | 470 |",
    "warranty.md": "# Note\n\n## Warranty provision\n\nAll figures are in £000.\n\n| | 2024 | 2023 |\n|-|-|-|\n"
    "| At 1 January | 512 | 470 |\n| Utilised | (78) | 42 |\n| At 31 December | 434 | 512 |",
    "fares.md": "# Ferry\n\n## Single fares\n\n| Route | Adult |\n|-|-|\n| Hesk | €12 |\n| Orsa | €18 |",
    "hours.md": "# Shop\n\n## Opening times\n\n| Day | Hours |\n|-|-|\n| Monday | 9 to 5 |\n| Friday | 9 to 1 |",
    "former.md": "# Us\n\n## Former directors\n\n| Name | Role | Left |\n|-|-|-|\n| Uma Shah | Treasurer | 2022 |",
    "interest.md": "Other income was:\n\n| | 2019 | 2018 |\n|-|-|-|\n| Interest expense | 59 | 5 |\n| Rent | 2 | 1 |",
    "crane.md": "| Radius (m) | Capacity (kg) |\n|-|-|\n| 10 | 8,000 |\n| 20 | 5,400 |\n| 30 | 3,300 |",
    "water.md": "| Parameter | Mean | Maximum |\n|-|-|-|\n| Nitrate | 38.2 | 51.6 |\n| Phosphate | 4.7 | 6.9 |",
    "trust.md": "# Us\n\n## Trustees\n\n| Name | Role |\n|-|-|\n| Ann | Chair |\n| Ben | Trustee |\n| Cat | Member |",
    "年报.md": "单位：万元\n\n|项目|2023年|2022年|\n|-|-|-|\n|营业收入|12,500|10,000|\n|净利润|1,800|1,200|",
    "销售.csv": "订单编号,日期,地区,销售额（元）\nD1,2024/3/1,华北,100\nD2,2024/3/9,华北,250\nD3,2024/4/2,华北,70\n"
    "D4,2024/3/5,华东,400\n",
}


@cache
def chunks(name):
    return [hit.replace(id=f"{name}{n}", source=name) for n, hit in enumerate(hits(name, FILES[name]))]


def consult(name, question, read=()):
    """As if a search had found only the first two chunks."""
    library = SimpleNamespace(chunks=lambda *_: chunks(name), opening=lambda *_: name)
    return with_tables(question, chunks(name)[:2], read, library)


def answer(name, question):
    return next(iter(consult(name, question)[1]), None)


@pytest.mark.parametrize(
    ("name", "question", "text"),
    [
        ("accounts.html", "What were total sales in 2019?", "$1,496.5 million"),
        ("accounts.html", "What were other costs in FY18?", "−$7 million"),
        ("accounts.html", "What was freight in 2017 and 2019 respectively?", "$1,036.9 million; $1,452.4 million"),
        ("accounts.html", "What were earnings per share for the year ended June 30, 2018?", "$0.85"),
        ("accounts.html", "What was the average fuel price in 2018?", "1.90"),
        ("accounts.html", "What was the tax rate in 2019?", "21.0%"),
        ("accounts.html", "Which years is freight given for?", "2019; 2018; 2017"),
        ("accounts.html", "What are the components of costs?", "Repairs and upkeep (1); Other"),
        ("accounts.html", "What was EPS in fiscal 2019?", "$2.97"),
        ("accounts.html", "What were earnngs per share in 2019?", "$2.97"),
        ("accounts.html", "What was freight in fiscal 2019, as of June 30, 2019?", "$1,452.4 million"),
        ("parts.csv", "What parts are there for the X100?", "Filter; Belt"),
        ("stacked.md", "What was Orsa's Out in 2023?", "8"),
        ("panels.md", "How many berths does Orsa have?", "5"),
        ("orders.csv", "Who was the salesperson for order 1595?", "Bo Chan"),
        ("staff.csv", "How old is Ben Oak?", "29"),
        ("staff.csv", "Who works in the Galley?", "Ben Oak; Cat Ng"),
        ("times.md", "When does F1 arrive at Orsa?", "08:05"),
        ("times.md", "What time does the 06:30 from Varde reach Hesk?", "07:10"),
        ("times.md", "Which service leaves Varde at 12:00?", "F3"),
        ("drills.md", "How much does the X200 weigh?", "1.6 kg"),
        ("options.md", "How many options were granted in 2022?", "300"),
        ("options.md", "How many outstanding options were granted in 2023?", "400"),
        ("options.md", "How many options were exercised in 2023?", "−220"),
        ("options.md", "How many options were outstanding in 2023?", "1,480"),
        ("goodwill.md", "What were Freight acquisitions in 2022?", "$20"),
        ("options.md", "How many options were outstanding at the start of 2023?", "1,300"),
        ("options.md", "What was the exercise price of options exercised in 2023?", "$9"),
        ("goodwill.md", "What was total goodwill in 2022?", "$175"),
        ("goodwill.md", "What was the opening balance of Freight in 2022?", "$100"),
        ("accounts.html", "What was freight in the latest annual report?", "$1,452.4 million"),
        ("pupils.md", "What is the latest number of pupils?", "436"),
        ("warranty.md", "What was the warranty provision in 2024?", "£434 thousand"),
        ("warranty.md", "What was the opening warranty provision for 2023?", "£470 thousand"),
        ("fares.md", "What is the adult fare for Hesk?", "€12"),
        ("hours.md", "What are the opening hours on Friday?", "9 to 1"),
        ("former.md", "What was the role of Uma Shah?", "Treasurer"),
        ("crane.md", "At what radius is the capacity 5,400 kg?", "20 m"),
        ("drills.md", "What is the weight of the X200 in drills.md?", "1.6 kg"),
        ("年报.md", "2023年的营业收入是多少？", "12,500万元"),
    ],
)
def test_a_cell_is_picked_by_its_labels_and_has_its_unit(name, question, text):
    found = answer(name, question)
    assert (found.text, found.kind, found.working) == (text, "cell", None)


@pytest.mark.parametrize(
    ("name", "question", "text", "working"),
    [
        ("accounts.html", "What was the change in freight in 2019 from 2018?", "$306.2 million", "1,452.4 − 1,146.2"),
        ("accounts.html", "What was the % change in total sales in 2019?", "24.41%", "(1,496.5 − 1,202.9) / 1,202.9"),
        ("accounts.html", "How did the tax rate change from 2018 to 2019?", "−3.5 percentage points", "21.0 − 24.5"),
        ("accounts.html", "What were average other sales in 2017-2019?", "$33.6 million", "(44.1 + 56.7 + 0) / 3"),
        ("accounts.html", "What was total repairs and upkeep in 2018 and 2019?", "−$220 million", "(−100) + (−120)"),
        ("accounts.html", "What was freight as a percentage of total sales in 2019?", "97.05%", "1,452.4 / 1,496.5"),
        ("drills.md", "What is the ratio of the weight of the X200 to the X100?", "1.33", "1.6 / 1.2"),
        ("staff.csv", "What is the average salary in the Galley?", "41,250", "(38,500.00 + 44,000.00) / 2"),
        ("staff.csv", "How many staff started in July 2021?", "2", "count of rows: July 2021"),
        ("tickets.csv", "What is the total amount of all tickets?", "52", "20 + 27 + 5"),
        ("picks.csv", "How many washers are there?", "75", "30 + 45"),
        ("till.csv", "How many refunds were there?", "2", "count of rows: Type = Refund"),
        ("board.md", "Which has the most meetings?", "Ben Oak", "largest of 2: Ben Oak 7; Ann Voss 4"),
        ("fuel.md", "What was the change in the fuel bill from 2022 to 2023?", "€0.9 million", "5.1 − 4.2"),
        ("年报.md", "2023年净利润同比增长率是多少？", "50%", "(1,800 − 1,200) / 1,200"),
        ("销售.csv", "华北地区3月的总销售额是多少？", "350元", "100 + 250"),
        ("销售.csv", "哪个地区的销售额最高？", "华北", "2 项中最大：华北 420元；华东 400元"),
    ],
)
def test_arithmetic_shows_its_working(name, question, text, working):
    found = answer(name, question)
    assert (found.text, found.kind, found.working) == (text, "computed", working)


def test_a_first_column_of_serial_numbers_is_counted_and_not_added():
    assert answer("tickets.csv", "How many tickets were there in the West?").text == "2"


def sales(region=None, month=None):
    return sum(order[5] for order in ORDERS if region in (None, order[2]) and month in (None, order[1]))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("total sales in the North in March", f"{sales('North', 3):,}"),
        ("What were total sales in the North East and the South?", f"{sales() - sales('North'):,}"),
        ("What share of sales came from the South?", f"{sales('South') / sales():.2%}"),
        ("What was the change in sales from March to April?", f"{sales(month=4) - sales(month=3):,}"),
        ("What were average monthly sales?", f"{sales() // 4:,}"),
        ("What were total sales where units were over 5?", f"{sum(each[5] for each in ORDERS if each[4] > 5):,}"),
        ("How many orders were there in the North?", "200"),
        ("How many orders had sales over 600?", "9"),
        ("How many different regions are there?", "3"),
        ("Which region had the highest sales?", "North East"),
        ("Which month had the lowest sales?", "January 2024"),
        ("Which region has higher sales, the North or the South?", "South"),
        ("Who sold the most units?", "Ann Lee"),
    ],
)
def test_a_list_is_gone_through_whole_whichever_rows_were_found(question, text):
    assert answer("orders.csv", question).text == text


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("accounts.html", "What was freight in 2016?"),
        ("accounts.html", "What was other in 2019?"),
        ("accounts.html", "What was Acme's freight in 2019?"),
        ("accounts.html", "What was the change in freight?"),
        ("accounts.html", "What was the percentage change in other sales from 2017 to 2018?"),
        ("accounts.html", "What was the CAGR of freight from 2017 to 2019?"),
        ("accounts.html", "Why did freight increase in 2019?"),
        ("orders.csv", "total sales in the Midlands in March"),
        ("orders.csv", "total sales in the North in March 2021"),
        ("orders.csv", "total sales excluding the North"),
        ("orders.csv", "total sales before March"),
        ("orders.csv", "total profit in the North"),
        ("orders.csv", "total sales by region"),
        ("orders.csv", "How many customers are in the North?"),
        ("orders.csv", "Which country had the highest sales?"),
        ("mixed.csv", "What are the total dues at Hesk?"),
        ("mixed.csv", "What is the total fee at Oban?"),
        ("mixed.csv", "What are the total dues at Orsa in April?"),
        ("extras.md", "When are lockers emptied?"),
        ("extras.md", "How long is the log?"),
        ("tax.md", "What were deferred tax liabilities in 2019?"),
        ("times.md", "When does F3 call at Hesk?"),
        ("drills.md", "What is the battery capacity of the X100?"),
        ("options.md", "How many options were granted in 2021?"),
        ("options.md", "How many options were exercisable in 2022?"),
        ("goodwill.md", "What were ferry acquisitions in 2022?"),
        ("accounts.html", "What was freight at the start of 2019?"),
        ("options.md", "How many outstanding options were forfeited in 2023?"),
        ("interest.md", "What was the interest income in 2019?"),
        ("till.csv", "How many locks were sold?"),
        ("fares.md", "What is the adult return fare for Hesk?"),
        ("former.md", "Who is the treasurer?"),
        ("water.md", "What was the minimum nitrate?"),
        ("goodwill.md", "What were Freight acquisitions in 2024?"),
        ("tickets.csv", "How many customers are there in the West?"),
        ("trust.md", "How many trustees are there?"),
        ("trust.md", "How many members are there?"),
        ("年报.md", "2023年的营业利润是多少？"),
        ("销售.csv", "华西地区的总销售额是多少？"),
    ],
)
def test_what_is_in_doubt_gets_no_figure(name, question):
    assert answer(name, question) is None


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("December 31,2019", "31 December 2019"),
        ("FY2018/19", "2019"),
        ("2018-19", "2019"),
        ("Mar-24", "March 2024"),
        ("14/03/24", "14 March 2024"),
        ("03/04/2024", "2024"),
        ("2024年第三季度", "Q3 2024"),
        ("2019 against 2018", ""),
        ("$2,019", ""),
    ],
)
def test_a_period_is_read_however_it_is_written(text, period):
    assert str(period_of(text)) == period


def test_the_total_is_not_given_for_a_row_that_is_not_there():
    assert answer("plants.md", "What is the change in the assets in Chile from 2018 to 2019?").text == "10"
    assert answer("plants.md", "What is the change in the assets in Korea from 2018 to 2019?") is None


def test_a_sum_is_not_given_from_one_of_two_files_that_both_have_such_rows():
    question = "What are the total sales in the North?"
    library = SimpleNamespace(chunks=lambda _, name, __: chunks(name), opening=lambda *_: "")
    both = chunks("march.csv") + chunks("april.csv")
    assert answer("march.csv", question).text == "30"
    assert with_tables(question, both, (), library)[1] == []


def test_the_chunks_with_the_cells_come_first_and_mark_them():
    found, [best] = consult("orders.csv", "What were the sales of order 1595?")
    [span] = found[0].spans
    assert (best.hit, best.start, best.end) == (chunks("orders.csv")[-1].id, span.start, span.end)
    assert found[0].text[span.start - found[0].start : span.end - found[0].start] == "605"


@pytest.mark.parametrize(
    ("question", "words", "kept"),
    [
        ("What was the increase in dues?", "€80", False),
        ("What was the percentage increase in dues?", "3%", True),
        ("What were average dues?", "€80", False),
        ("What were the dues?", "€80", True),
    ],
)
def test_a_mere_figure_is_no_answer_to_a_question_that_needs_arithmetic(question, words, kept):
    start = FILES["fuel.md"].index(words)
    span = Candidate(text=words, confidence=0.9, hit=chunks("fuel.md")[0].id, start=start, end=start + len(words))
    assert consult("fuel.md", question, [span])[1] == [span] * kept
