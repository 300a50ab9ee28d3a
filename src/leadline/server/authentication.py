"""Whom a request is from: the server's own key, a user's key, or the word of a sign-in proxy."""

import hmac
from ipaddress import ip_address, ip_network

from starlette.datastructures import Headers

from leadline.app.client import AsyncLeadline
from leadline.core.threads import run_blocking
from leadline.server.access import KEY_VARIABLE, Access
from leadline.server.failures import Refusal
from leadline.state.records import OWNER, User


class Authenticator:
    def __init__(self, client: AsyncLeadline, access: Access) -> None:
        self._client, self._state, self._access = client, client._state, access
        self._header = client.settings.server.user_header
        self._proxies = [ip_network(each.strip()) for each in client.settings.server.proxies.split(",")]
        self._shared = access.has_users or bool(self._header)
        """Once true it stays so, or removing the last user would open a running server to anyone."""

    @property
    def is_needed(self) -> bool:
        return self._shared or bool(self._access.key)

    async def client_for(self, headers: Headers, peer: str) -> AsyncLeadline:
        """The client as the request's user has it. Raises `Refusal`."""
        user = await run_blocking(self._user, headers, peer)
        return self._client._acting_for(user, audited=self._shared)

    def _user(self, headers: Headers, peer: str) -> User:
        users = self._state.users
        self._shared = self._shared or users.any()
        if (names := headers.getlist(self._header)) and any(ip_address(peer) in each for each in self._proxies):
            # Two names mean that the proxy added its own to one that the caller sent.
            name = ", ".join(names).encode("latin-1").decode(errors="replace")
            if len(names) == 1 and (user := users.named(name)):
                return user
            raise Refusal(403, "unknown_user", f"This server has no user {name!r}. Ask its admin to add you.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        key = key.strip() if scheme.lower() == "bearer" else ""
        if not self.is_needed or (key and hmac.compare_digest(key.encode(), self._access.key.encode())):
            return OWNER
        if key and (user := users.with_key(key)):
            return user
        whose = "your key" if self._shared else f"the server's {KEY_VARIABLE}"
        message = f"Send {whose} in the header `Authorization: Bearer KEY`."
        raise Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
