"""Which document a label means. Labels, rankings and run files share each document's short name."""

import re
from collections.abc import Mapping, Sequence

from leadline.core.document_names import DocumentNames
from leadline.core.errors import UsageError
from leadline.core.records import Hit
from leadline.evaluation.dataset import Label, some


class Names(DocumentNames):
    def ranking(self, hits: Sequence[Hit], labelled: Mapping[str, int]) -> list[str]:
        """Documents in the order of their first hits. A labelled file of records counts as one document."""
        names = []
        for hit in hits:
            name = self._names.get((hit.source, hit.document_id)) or hit.document_id or hit.source or hit.id
            file = self._files.get(hit.source, name)
            names.append(file if file in labelled and name not in labelled else name)
        return list(dict.fromkeys(names))

    def resolve(self, label: Label) -> dict[str, bool]:
        """The names in a label, and whether each is known. A cell may list several, but a name may hold a comma."""
        if len(meant := self.find(label.document)) > 1:
            raise UsageError(
                f"{label.place}: {label.document!r} could mean {some(meant)}. Write the one that you mean."
            )
        if meant:
            return {meant[0]: True}
        for separators in (r"[;|\n；]", r"[,，、]"):
            parts = [label.replace(document=part.strip()) for part in re.split(separators, label.document)]
            found = [self.resolve(part) for part in parts if part.document] if len(parts) > 1 else []
            names = {name: known for each in found for name, known in each.items()}
            if any(names.values()):
                return names
        return {label.document: False}

    def examples(self) -> str:
        return some([repr(name) for name in self._known])
