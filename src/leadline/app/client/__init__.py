"""The library's front door. Each file here holds the methods of one job, over the parts that `wiring` opens."""

from leadline.app.client.research import Research
from leadline.app.client.searching import Searching
from leadline.app.client.watching import Watching


class AsyncLeadline(Watching, Searching, Research):
    """A library in a home folder. Any setting can be given by name, and `listener` receives all progress events."""
