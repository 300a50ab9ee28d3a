"""`Leadline`: the client for code that does not await."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from leadline.app.client import AsyncLeadline
from leadline.app.client.arguments import Source, Sources
from leadline.core.errors import UsageError
from leadline.core.events import Event, Listener

if TYPE_CHECKING:
    from leadline.flow.catalogue import Catalogue
    from leadline.ingest.result import AddResult

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncLeadline, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Leadline", P], T]:
    @wraps(method)
    def call(self: "Leadline", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._wait(method(self._client, *args, **kwargs))

    return call


class Leadline:
    """`AsyncLeadline` with blocking methods. Any setting can be given by name.

    It runs an event loop on a thread of its own, so it works in a notebook and from many threads at once.
    """

    def __init__(
        self, home: Source | None = None, *, llm: str | None = None, listener: Listener | None = None, **settings: Any
    ) -> None:
        self._client = AsyncLeadline(home, llm=llm, listener=listener, **settings)
        self.settings = self._client.settings
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    add = _blocking(AsyncLeadline.add)
    attach = _blocking(AsyncLeadline.attach)
    read = _blocking(AsyncLeadline.read)
    collections = _blocking(AsyncLeadline.collections)
    documents = _blocking(AsyncLeadline.documents)
    list_documents = _blocking(AsyncLeadline.list_documents)
    get_document = _blocking(AsyncLeadline.get_document)
    get_outline = _blocking(AsyncLeadline.get_outline)
    get_text = _blocking(AsyncLeadline.get_text)
    get_passage = _blocking(AsyncLeadline.get_passage)
    describe = _blocking(AsyncLeadline.describe)
    remove = _blocking(AsyncLeadline.remove)
    drop = _blocking(AsyncLeadline.drop)
    reindex = _blocking(AsyncLeadline.reindex)
    search = _blocking(AsyncLeadline.search)
    ask = _blocking(AsyncLeadline.ask)
    start = _blocking(AsyncLeadline.start)
    check = _blocking(AsyncLeadline.check)
    runs = _blocking(AsyncLeadline.runs)
    runs_quoting = _blocking(AsyncLeadline.runs_quoting)
    get_run = _blocking(AsyncLeadline.get_run)
    get_conversation = _blocking(AsyncLeadline.get_conversation)
    events = _blocking(AsyncLeadline.events)
    resume = _blocking(AsyncLeadline.resume)
    cancel = _blocking(AsyncLeadline.cancel)
    remove_run = _blocking(AsyncLeadline.remove_run)
    remove_conversation = _blocking(AsyncLeadline.remove_conversation)

    @property
    def flows(self) -> "Catalogue":
        """The presets, and the flows in the home folder."""
        return self._client.flows

    def stream(
        self, question: str, *, listener: Listener | None = None, **options: Any
    ) -> Generator[Event, None, None]:
        """The events of an `ask` with these options. The last is `Finished`; leaving early cancels the run."""
        yield from self._each(self._client.stream(question, listener=listener, **options))

    def watch(
        self, sources: Sources, collection: str = "default", **options: Any
    ) -> Generator["AddResult", None, None]:
        """`add` these files and folders, and again whenever they change. It yields each result that has news."""
        yield from self._each(self._client.watch(sources, collection, **options))

    def close(self) -> None:
        """Cancel what is under way and let go of the store. A later call opens it again."""
        if self._running and not self._running[1].is_alive():
            return  # It is the parent's, in a forked child.
        self._check_thread()
        with self._lock:
            running, self._running = self._running, None
        if running:
            loop, thread = running
            asyncio.run_coroutine_threadsafe(self._wind_down(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    def _each(self, items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
        async def following() -> T | None:
            return await anext(items, None)

        try:
            while item := self._wait(following()):
                yield item
        except GeneratorExit:
            if self._running:
                self._wait(items.aclose())
            raise

    def _check_thread(self) -> None:
        """Refuse a call that would wait for ever on the client's own thread."""
        if not (running := self._running):
            return
        if running[1] is threading.current_thread():
            raise UsageError(
                "A listener or a processor cannot call the client that runs it. Use `stream`, or a thread."
            )
        if not running[1].is_alive():
            raise UsageError("This client was in use before the process forked. Make a new one in each process.")

    async def _wind_down(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.get_running_loop().shutdown_asyncgens()
        await self._client.close()

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            self._check_thread()
        except UsageError:
            work.close()
            raise
        with self._lock:
            if self._running is None:
                loop = asyncio.new_event_loop()
                thread = threading.Thread(target=loop.run_forever, name="leadline", daemon=True)
                thread.start()
                self._running = loop, thread
            future = asyncio.run_coroutine_threadsafe(work, self._running[0])
        try:
            return future.result()
        finally:
            future.cancel()  # Ctrl-C lands here, and must stop the work too.
