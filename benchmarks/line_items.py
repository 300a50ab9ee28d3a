"""Asks for lines of annual reports' main statements, of one collection that holds all the filings.

    python benchmarks/line_items.py DATA_FOLDER INDEXES_FOLDER [--each N] [--show]

Code makes the questions and their labels from the balance sheets and income statements, as Leadline has parsed them.
So this measures finding and choosing a cell, and not reading a PDF. Each report is also asked for lines of other
companies' statements whose words it nowhere has together.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from answer_sets import load, squeeze

from leadline import Leadline
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.tables.grid import Grid, tables_in

FIRMS = {
    "AMCOR": "Amcor",
    "AMERICANWATERWORKS": "American Water Works",
    "BLOCK": "Block",
    "CORNING": "Corning",
    "CVSHEALTH": "CVS Health",
    "KRAFTHEINZ": "Kraft Heinz",
    "MGMRESORTS": "MGM Resorts",
    "PFIZER": "Pfizer",
}
"""Those that `pdfs` lacks. The rules were written with its four."""
WORDINGS = (
    "What was {firm}'s {line} in {year}?",
    "How much {line} did {firm} report for fiscal {year}?",
    "{firm} FY{year} {line}?",
)
STATEMENT = re.compile(r"(?i)consolidated (balance sheet|statements? of (income|earnings|operations))")
LINE = re.compile(r"[A-Z][a-z-]+(,? [a-z-]+){1,5}")


def lines(chunks, year):
    """The figures of each line in a year, of those that one statement has once."""
    found = defaultdict(list)
    for table, caption in tables_in(chunks):
        grid = Grid(table, caption)
        for row in grid.rows if STATEMENT.search(" ".join(table[0].headings[-1:])) else ():
            own = [row.texts[at] for at in grid.measures if row.columns[at].period.year == year]
            if LINE.fullmatch(row.texts[0]) and len(own) == 1 and first_figure(own[0]):
                found[row.texts[0].lower()].append(first_figure(own[0]))
    return {line: figures[0] for line, figures in found.items() if len(figures) == 1}


def first_figure(text):
    found = re.search(r"\d[\d,]*(\.\d+)?", text)
    return found and float(found[0].replace(",", ""))


def outcome(report, figure):
    if not report.answer:
        return "Refused" if report.status == "no_evidence" else "No figure"
    given = first_figure(report.answer.text)
    # Prose gives "$2.7 billion" where a table has 2,657.
    rounded = given and figure and any(abs(given * scale - figure) <= figure / 40 for scale in (1e3, 1e6))
    return "Right" if figure and (given == figure or rounded) else "Wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--each", type=int, default=12, help="how many lines of each report to ask for")
    parser.add_argument("--show", action="store_true", help="print each question that goes wrong")
    arguments = parser.parse_args()
    services, [example, *_] = load("filings", arguments.data, arguments.indexes)
    corpus, reports = Corpus(services, example.scope), {}
    for hit in corpus.first_passages():
        if (named := re.fullmatch(r"(\w+?)_(\d{4})_10K", Path(hit.source).stem)) and named[1] in FIRMS:
            chunks = corpus.chunks(hit.collection, hit.source, hit.document_id)
            reports[FIRMS[named[1]], int(named[2])] = lines(chunks, int(named[2])), squeeze(corpus.text(hit))
    every, counts = sorted({line for own, _ in reports.values() for line in own}), defaultdict(Counter)
    with Leadline(services.settings.home, save_runs=0) as client:
        for (firm, year), (own, text) in sorted(reports.items()):
            absent, draw = [line for line in every if squeeze(line) not in text], random.Random(f"{firm}{year}")
            asked = [
                *draw.sample(sorted(own), min(arguments.each, len(own))),
                *draw.sample(absent, arguments.each // 3),
            ]
            for number, line in enumerate(asked):
                report = client.ask(WORDINGS[number % len(WORDINGS)].format(firm=firm, line=line, year=year))
                counts["Its own" if line in own else "Another company's"][found := outcome(report, own.get(line))] += 1
                if arguments.show and found != "Right" and (line in own or report.answer):
                    print(found, report.question, own.get(line), report.answer and report.answer.text, sep=" | ")
    columns = ("Right", "Wrong", "No figure", "Refused")
    print(f"| Lines | Questions | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    for kind, own in counts.items():
        print(f"| {kind} | {own.total()} | {' | '.join(f'{100 * own[each] / own.total():.0f}' for each in columns)} |")


if __name__ == "__main__":
    main()
