"""A model server on loopback that says what a test tells it to, in OpenAI's protocol or in Anthropic's."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """A reply. It waits for `delay` seconds, and a stream stalls or drops after its text if told to."""

    text: str | None
    reasoning: str | None = None
    finish: str | None = "stop"
    usage: tuple[int, int] | bool = True
    delay: float = 0
    then: str = "end"


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    retry_after: float | str | None = 0
    metadata: dict | None = None


@dataclass
class Raw:
    body: object


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def text(self):
        contents = [self.body.get("system", ""), *(message["content"] for message in self.body.get("messages", ()))]
        return "\n".join(each if isinstance(each, str) else "".join(p["text"] for p in each) for each in contents)

    @property
    def tokens(self):
        return len(self.text) // 4

    @property
    def duty(self):
        openings = {"plan": "Plan the searches", "reflect": "Searches made so far", "answer": '{"answer": "..."}'}
        openings["mend"] = "Rewrite each sentence"
        return next((duty for duty, words in openings.items() if words in self.text), "write")

    def number(self, words):
        """The number of the first passage that holds these words."""
        passages = re.findall(r"(?ms)^\[(\d+)\] (.*?)(?=^\[\d+\] |\Z)", self.text)
        return next(int(n) for n, text in passages if words in text)


class ScriptedServer:
    """`script` maps a duty, or `any`, to a reply, to a function of the request, or to a list whose last one stays.

    `pages` maps the paths of a server's other endpoints to their JSON.
    """

    def __init__(self):
        self.script, self.pages, self.requests = {}, {}, []
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"owner": self}))
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        self.model = f"openai:m@{self.url}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def asked(self, duty):
        return [request for request in self.requests if request.duty == duty]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            reply = self.script[request.duty if request.duty in self.script else "any"]
            if isinstance(reply, list):
                reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Say | Fail | Raw):
            reply = Say(json.dumps(reply) if isinstance(reply, dict) else reply)
        self._closing.wait(getattr(reply, "delay", 0))
        with self._lock:
            self._at_once -= 1
        return reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._json(self.owner.pages.get(self.path, {}), 200 if self.path in self.owner.pages else 404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/api/"):
            self.do_GET()
            return
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.owner.reply_to(request)
        with suppress(OSError):
            if isinstance(reply, Fail):
                error = {
                    "error": {"message": reply.message, "code": reply.code, "type": "error", "metadata": reply.metadata}
                }
                self._json(error, reply.status, {} if reply.retry_after is None else {"Retry-After": reply.retry_after})
            elif isinstance(reply, Raw):
                self._json(reply.body)
            else:
                usage = (request.tokens, len(reply.text or "") // 4 + 1) if reply.usage is True else reply.usage
                whole, events = (_anthropic if "/messages" in self.path else _openai)(reply, body["model"], usage)
                self._stream(events, reply.then) if body.get("stream") else self._json(whole)

    def _json(self, body, status=200, headers=None):
        data = json.dumps(body).encode()
        self._start(status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _stream(self, events, then):
        self._start(200, {"Content-Type": "text/event-stream"} | ({"Content-Length": 10**6} if then == "drop" else {}))
        for event in events if then in ("end", "slowly") else events[:-1]:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            time.sleep(0.03 if then in ("slowly", "stall") else 0)
        self.owner._closing.wait(60 if then == "stall" else 0)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()


def _pieces(text):
    return re.findall(r"(?s).{1,7}", text or "")


def _openai(say, model, usage):
    def body(kind, choice):
        return {"id": "1", "object": kind, "created": 1, "model": model, "choices": [{"index": 0, **choice}]}

    counts = (
        {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}}
        if usage
        else {}
    )
    thoughts = {"reasoning_content": say.reasoning} if say.reasoning else {}
    message = {"role": "assistant", "content": say.text, **thoughts}
    deltas = [{"role": "assistant", **thoughts}, *({"content": piece} for piece in _pieces(say.text))]
    events = [body("chat.completion.chunk", {"delta": delta}) for delta in deltas]
    events.append(body("chat.completion.chunk", {"delta": {}, "finish_reason": say.finish}) | counts)
    return body("chat.completion", {"message": message, "finish_reason": say.finish}) | counts, events


def _anthropic(say, model, usage):
    counts = {"input_tokens": usage[0], "output_tokens": usage[1]}
    stop = {"stop_reason": {"length": "max_tokens", "stop": "end_turn"}.get(say.finish, say.finish)}
    message = {"id": "1", "type": "message", "role": "assistant", "model": model, "content": [], "usage": counts}
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": each}}
            for each in _pieces(say.text)
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": counts},
    ]
    return message | stop | {"content": [{"type": "text", "text": say.text}]}, events
