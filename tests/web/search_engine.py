"""Search engines on loopback that answer as their documentation says, and a few pages for them to find."""

import json
from urllib.parse import parse_qsl, urlsplit

from tests.web.site import Handler

KEY = "key-0123456789"
PAGES = {
    "/kestrel": (
        "The Kestrel",
        "<h2>Building</h2><p>The Kestrel is a research submarine. She was built by Orrin Marine in Tromsø, and "
        "was launched in 2017.</p><h2>Dives</h2><p>Her deepest dive reached 6,120 metres, in the Molloy Deep.</p>",
    ),
    "/orrin": ("Orrin Marine", "<p>Orrin Marine is a shipyard in Tromsø. It was founded by Sigrid Orrin in 1988.</p>"),
    "/scones": ("Scones", "<p>Rub the butter into the flour, add the milk, and bake for twelve minutes.</p>"),
}


def html(title, body):
    return f"<html><head><title>{title}</title></head><body><nav>Home</nav><main>{body}</main></body></html>"


def as_json(value, status=200, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps(value).encode()


class Routes(dict):
    """Finds a page whatever the query in its address."""

    def get(self, path, default=None):
        return super().get(urlsplit(path).path, default)


class Posting(Handler):
    do_POST = Handler.do_GET


class Engine:
    """Makes a site serve `PAGES`, and search results that point to `found`. `asked` has each request's parameters."""

    def __init__(self, site, kind="searxng"):
        self.site, self.kind, self.asked, self.faults = site, kind, [], []
        self.found = [(site.url + path, title, f"A page about {title}.") for path, (title, _) in PAGES.items()]
        site.RequestHandlerClass = Posting
        site.pages = Routes({path: html(*page) for path, page in PAGES.items()})
        site.pages["/res/v1/web/search" if kind == "brave" else "/search"] = self._answer

    def settings(self, timeout=60, **web):
        return {
            "connections": {"engine": {"kind": self.kind, "url": self.site.url, "timeout": timeout}},
            "web": {"private_results": True, "result_timeout": 120, **web},
        }

    def _answer(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0))).decode()
        given = json.loads(body) if self.kind == "tavily" else dict(parse_qsl(body or urlsplit(request.path).query))
        self.asked.append({"method": request.command, **given})
        if self.faults:
            fault = self.faults.pop(0)
            return fault(request) if callable(fault) else fault
        if self.kind == "brave":
            if request.headers["X-Subscription-Token"] != KEY:
                return as_json({"type": "ErrorResponse", "error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422)
            results = [{"url": url, "title": title, "description": text} for url, title, text in self.found]
            return as_json({"type": "search", **({"web": {"results": results}} if results else {})})
        if self.kind == "tavily" and request.headers["Authorization"] != f"Bearer {KEY}":
            return as_json({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
        return as_json({"results": [{"url": url, "title": title, "content": text} for url, title, text in self.found]})
