"""An evaluation as the files that trec_eval and ir-measures read."""

import re
from urllib.parse import quote

from leadline.evaluation.results import Evaluation


def trec_files(evaluation: Evaluation) -> dict[str, str]:
    """A run file for each system, and `qrels.txt` with the labels under the same document names, by file name."""
    cases = [case for case in evaluation.questions if any(grade > 0 for grade in case.grades.values())]
    labels = (f"{_word(case.id)} 0 {_word(name)} {grade}\n" for case in cases for name, grade in case.grades.items())
    files = {"qrels.txt": "".join(labels)}
    for system in evaluation.systems:
        tag = re.sub(r"[^\w.-]+", "-", system.name).strip("-.") or "run"
        while f"{tag}.run".lower() in map(str.lower, files):
            tag += "+"
        # Those tools order by score, so it must fall strictly with the rank.
        files[f"{tag}.run"] = "".join(
            f"{_word(case.id)} Q0 {_word(name)} {rank} {evaluation.hits + 1 - rank} {tag}\n"
            for case in cases
            for rank, name in enumerate(case.outcomes[system.name].ranking, 1)
        )
    return files


def _word(name: str) -> str:
    return re.sub(r"[\s\x00-\x1f]", lambda space: quote(space[0]), name)
