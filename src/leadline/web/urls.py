"""One spelling for a URL, and which URLs belong together."""

import httpx

from leadline.core.errors import FetchError

_TRACKING = (b"utm_", b"fbclid=", b"gclid=")


def canonical(url: str, base: str | None = None) -> str:
    """An http or https URL, made absolute, without its fragment, tracking parameters or default port."""
    try:
        parsed = httpx.URL(base).join(url.strip()) if base else httpx.URL(url.strip())
        host = parsed.host
    except (httpx.InvalidURL, ValueError) as error:
        raise FetchError(f"It is not a valid URL: {error}.") from error
    if parsed.scheme not in ("http", "https") or not host or not 0 < (parsed.port or 80) < 2**16:
        raise FetchError("It is not an http or https URL.")
    if parsed.userinfo:
        raise FetchError("A URL with a user name or password is not fetched, since citations would show them.")
    query = b"&".join(pair for pair in parsed.query.split(b"&") if not pair.startswith(_TRACKING))
    path = parsed.raw_path.partition(b"?")[0]
    return str(parsed.copy_with(raw_path=path + b"?" + query if query else path, fragment=None))


def site(url: str) -> tuple[str, int | None]:
    """Equal for the URLs of one site, whether by http or https, and with or without `www.`."""
    parsed = httpx.URL(url)
    return parsed.host.removeprefix("www."), parsed.port
