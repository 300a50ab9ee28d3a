"""The library's front door. Each file here holds the methods of one job, over the parts that `wiring` opens."""

from leadline.app.client.research import Research
from leadline.app.client.searching import Searching
from leadline.app.client.watching import Watching


class AsyncLeadline(Watching, Searching, Research):
    """A library in a home folder. Any setting can be given by name, and `listener` receives all progress events.

    `sources` is a path or a URL, or a list of them, and `collections` is a name or a list of names. A `flow` is a name,
    a file, a dict or a `Flow`. A run is named by its id, the end of its id, or `"last"`.
    """
