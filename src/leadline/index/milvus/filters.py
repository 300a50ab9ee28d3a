"""Values as literals in Milvus's filter language, where they stay values whatever they hold."""

import math
import re
from typing import Any

from leadline.core.errors import UsageError

# Milvus and Milvus Lite agree on these escapes alone. Both take every other character as it is.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def literal(value: Any) -> str:
    """A string, a number, a boolean or a list of them. Raises `UsageError` for what the language cannot say."""
    match value:
        case bool():
            return "true" if value else "false"
        case int() if abs(value) < 2**63:
            return str(value)
        case float() if math.isfinite(value):
            return repr(value)
        case str() if not re.search("[\0\ud800-\udfff]", value):
            return f'"{value.translate(_ESCAPES)}"'
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    raise UsageError(f"Milvus cannot filter by {value!a:.80}. Give text, a number, true or false.")
