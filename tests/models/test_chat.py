import asyncio
import socket
import sys
import traceback

import pytest

from leadline.core.errors import (
    ContextOverflowError,
    ModelError,
    ModelRefusedError,
    ModelUnavailableError,
    SettingsError,
)
from leadline.core.settings import Settings
from leadline.models import retrying
from leadline.models.address import Address, is_hosted
from leadline.models.chat import UNKNOWN_WINDOW, Chat, Prompt
from leadline.models.replies import json_values
from tests.models.scripted import Fail, Raw, Say, ScriptedServer

PROMPT = Prompt("Be brief.", ("What is the fare?",))
SHAPED = PROMPT.replace(schema={"type": "object", "properties": {"fare": {"type": "string"}}})
KEY = "secret-0123456789abcdef"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.01)
    with ScriptedServer() as running:
        yield running


def chat(server, provider="openai", **hosted):
    return Chat(f"{provider}:m@{server.url}", Settings(hosted=hosted))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "azure", "deepseek", "sambanova", "together", "alibaba", "ollama", "vllm"]
)
async def test_each_provider_answers_at_the_url_that_the_user_names(server, provider, streamed):
    server.script["any"] = Say("Twelve euros.", usage=(30, 4))
    reply = await chat(server, provider).reply(PROMPT, 100, (lambda text: None) if streamed else None)
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.cost) == ("Twelve euros.", 30, 4, None)
    [request] = server.requests
    assert request.path.partition("?")[0] == ("/v1/messages" if provider == "anthropic" else "/v1/chat/completions")


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
async def test_any_of_a_servers_addresses_will_do(server, ending):
    server.script["any"] = "Yes."
    await Chat(f"openai:m@{server.url.removesuffix('/v1')}{ending}", Settings()).reply(PROMPT, 77)
    assert (server.requests[0].path, server.requests[0].body["max_tokens"]) == ("/v1/chat/completions", 77)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "say",
    [
        Say("<think>musing [3]</think>\nTwelve euros."),
        Say("musing, at length</think>Twelve euros."),
        Say("Twelve euros.", reasoning="musing"),
        Say("Twelve euros.\n<thinking>musing, cut off"),
    ],
)
async def test_reasoning_is_no_part_of_a_reply(server, say, streamed):
    server.script["any"] = say
    assert (await chat(server).reply(PROMPT, 100, (lambda text: None) if streamed else None)).text == "Twelve euros."


async def test_a_reply_may_speak_of_reasoning_tags(server):
    server.script["any"] = text = "It thinks after `<think>` [2]. It stops at `</think>`, and <think> may be left out."
    assert (await chat(server).reply(PROMPT, 100)).text == text


async def test_null_content_and_missing_usage_give_an_empty_reply_with_estimates(server):
    server.script["any"] = Say(None, usage=False)
    reply = await chat(server).reply(PROMPT, 100)
    assert (reply.text, reply.input_tokens) == ("", PROMPT.tokens())


async def test_a_known_price_gives_a_cost(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script["any"] = Say("Yes.", usage=(1_000_000, 0))
    assert (await Chat("openai:gpt-4o-mini", Settings()).reply(PROMPT, 100)).cost == pytest.approx(0.15)
    assert (await Chat(f"openai:gpt-4o-mini@{server.url}", Settings()).reply(PROMPT, 100)).cost is None


async def test_a_server_without_schemas_is_asked_without_one_from_then_on(server):
    server.script["any"] = lambda request: Fail(400) if "response_format" in request.body else "{}"
    model = chat(server)
    await model.reply(SHAPED, 100)
    await model.reply(SHAPED, 100)
    assert ["response_format" in request.body for request in server.requests] == [True, False, False]


async def test_a_server_that_cannot_stream_or_take_limits_still_answers(server):
    server.script["any"] = lambda request: (
        Fail(422) if request.body.get("stream") or "max_tokens" in request.body else "Yes."
    )
    assert (await chat(server).reply(PROMPT, 100, lambda text: None)).text == "Yes."


def reasoning_model(request):
    if "max_tokens" in request.body:
        return Fail(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    if "temperature" in request.body:
        return Fail(400, "'temperature' does not support 0.2 with this model.")
    return "Yes."


@pytest.mark.parametrize("name", ["openai:o4-mini", "openai:alias", "azure:prod"])
async def test_a_reasoning_model_under_any_name_keeps_its_limit_its_stream_and_its_schema(server, name):
    server.script["any"] = reasoning_model
    model = Chat(f"{name}@{server.url}", Settings())
    await model.reply(PROMPT, 77, lambda text: None)
    assert (server.requests[-1].body["max_completion_tokens"], server.requests[-1].body["stream"]) == (77, True)
    server.requests.clear()
    await model.reply(SHAPED, 55)
    [request] = server.requests
    assert (request.body["max_completion_tokens"], "response_format" in request.body) == (55, True)


async def test_a_deployment_that_takes_only_the_limits_older_name_is_given_that(server):
    refusal = Fail(422, "Extra inputs are not permitted: max_completion_tokens")
    server.script["any"] = lambda request: refusal if "max_completion_tokens" in request.body else "Yes."
    await chat(server, "azure").reply(PROMPT, 77)
    assert (server.requests[-1].body["max_tokens"], "temperature" in server.requests[-1].body) == (77, True)


async def test_a_server_that_cannot_stream_keeps_the_limit(server):
    server.script["any"] = lambda request: Fail(400) if request.body.get("stream") else "Yes."
    await chat(server).reply(PROMPT, 77, lambda text: None)
    assert server.requests[-1].body["max_tokens"] == 77


async def test_a_request_that_nothing_makes_acceptable_teaches_nothing(server):
    server.script["any"] = [*[Fail(400)] * 4, "Yes."]
    model = chat(server)
    with pytest.raises(ModelError):
        await model.reply(SHAPED, 77)
    await model.reply(SHAPED, 77)
    assert server.requests[-1].body == server.requests[0].body


@pytest.mark.parametrize(
    ("ending", "version", "path"),
    [
        ("/", None, "/openai/v1/chat/completions"),
        ("/openai/v1/", None, "/openai/v1/chat/completions"),
        ("/openai/deployments/prod/chat/completions", None, "/openai/v1/chat/completions"),
        ("/", "2024-10-21", "/openai/deployments/prod/chat/completions?api-version=2024-10-21"),
    ],
)
@pytest.mark.parametrize("in_name", [False, True])
async def test_azure_needs_only_an_endpoint_and_a_key(server, monkeypatch, ending, version, path, in_name):
    endpoint = server.url.removesuffix("/v1") + ending
    for name, value in {"AZURE_OPENAI_ENDPOINT": not in_name and endpoint, "OPENAI_API_VERSION": version}.items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.script["any"] = "Yes."
    await Chat(f"azure:prod@{endpoint}" if in_name else "azure:prod", Settings()).reply(PROMPT, 100)
    assert server.requests[0].path == path


def test_azure_names_the_variable_that_is_missing(server, monkeypatch):
    with pytest.raises(ModelRefusedError, match="AZURE_OPENAI_ENDPOINT is not set"):
        Chat("azure:prod", Settings())
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    with pytest.raises(ModelRefusedError, match="AZURE_OPENAI_API_KEY is not set"):
        Chat("azure:prod", Settings())


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("provider", "finish", "cut", "broken_off"),
    [
        ("openai", "stop", False, ""),
        ("together", "eos", False, ""),
        ("openai", "length", True, ""),
        ("anthropic", "model_context_window_exceeded", True, ""),
        ("azure", "content_filter", True, "content_filter"),
        ("anthropic", "refusal", True, "refusal"),
        ("deepseek", "insufficient_system_resource", True, "insufficient_system_resource"),
        ("vllm", "abort", True, "abort"),
    ],
)
async def test_a_reply_is_cut_unless_the_model_finished_it(server, provider, finish, cut, broken_off, streamed):
    server.script["any"] = Say("It carries 20", finish=finish)
    reply = await chat(server, provider).reply(PROMPT, 100, (lambda text: None) if streamed else None)
    assert (reply.cut, reply.broken_off) == (cut, broken_off)


@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
async def test_a_stream_that_ends_with_no_finish_reason_is_cut(server, provider):
    server.script["any"] = Say("It carries 20", then="quit")
    assert (await chat(server, provider).reply(PROMPT, 100, lambda text: None)).broken_off == "no finish reason"


async def test_a_reply_that_came_in_one_piece_needs_no_finish_reason(server):
    server.script["any"] = Say("Yes.", finish=None)
    assert not (await chat(server).reply(PROMPT, 100)).cut


async def test_a_server_that_ignores_the_request_to_stream_still_answers(server):
    message = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Yes."}}
    server.script["any"] = Raw(
        {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [message]}
    )
    assert (await chat(server).reply(PROMPT, 100, lambda text: None)).text == "Yes."


async def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(server):
    server.script["any"] = [Fail(429, "Too many tokens per minute.", retry_after=1), Fail(503), "Yes."]
    assert (await chat(server).reply(PROMPT, 100)).text == "Yes."
    assert server.requests[1].at - server.requests[0].at >= 1


@pytest.mark.parametrize(
    ("reply", "error", "calls"),
    [
        (Fail(500), ModelUnavailableError, 4),
        (Fail(429, retry_after=3600), ModelUnavailableError, 1),
        (Fail(429, code="insufficient_quota"), ModelError, 1),
        (Fail(429, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), ModelUnavailableError, 1),
        (Fail(401), ModelRefusedError, 1),
        (Fail(403, "Forbidden"), ModelRefusedError, 1),
        (Fail(403, "No.", metadata={"reasons": ["violence"], "flagged_input": "..."}), ModelError, 1),
        (Fail(403, "Request blocked: prompt injection patterns detected"), ModelError, 1),
        (Fail(400, "The prompt triggered the content management policy."), ModelError, 1),
        (Fail(404), ModelRefusedError, 1),
        (Fail(400, "Model Not Exist"), ModelRefusedError, 1),
        (Fail(400, code="context_length_exceeded"), ContextOverflowError, 1),
        (Fail(400, "the request exceeds the available context size"), ContextOverflowError, 1),
        (Raw({"hello": "world"}), ModelError, 1),
    ],
)
async def test_only_failures_that_may_pass_are_tried_again(server, reply, error, calls):
    server.script["any"] = reply
    with pytest.raises(ModelError) as raised:
        await chat(server).reply(PROMPT, 100)
    assert (type(raised.value), len(server.requests)) == (error, calls)


@pytest.mark.parametrize("say", [Say("Late.", delay=60), Say("Half a ", then="stall")])
async def test_a_stall_is_tried_once_more_and_then_given_up(server, say):
    server.script["any"] = say
    with pytest.raises(ModelUnavailableError, match=r"hosted\.timeout"):
        await chat(server, timeout=1).reply(PROMPT, 100, lambda text: None)
    assert len(server.requests) <= 2


async def test_a_stream_that_drops_starts_over(server):
    server.script["any"] = [Say("The fare is ", then="drop"), "Twelve euros."]
    assert (await chat(server).reply(PROMPT, 100, lambda text: None)).text == "Twelve euros."


async def test_a_server_that_is_not_running_is_named(server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnavailableError, match="Is the server running"):
            await Chat(f"openai:m@http://127.0.0.1:{unheard.getsockname()[1]}", Settings()).reply(PROMPT, 100)


async def test_requests_at_once_are_capped(server):
    server.script["any"] = Say("Yes.", delay=0.2)
    model = chat(server, concurrency=2)
    await asyncio.gather(*(model.reply(PROMPT, 100) for _ in range(6)))
    assert (len(server.requests), server.most_at_once <= 2) == (6, True)


async def test_an_echoed_key_is_in_no_error_reply_or_stream(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script["any"] = [
        Fail(401, f"Wrong key {KEY}, or secret-0****cdef"),
        Say(f"It is {KEY} then.", then="slowly"),
    ]
    with pytest.raises(ModelRefusedError) as raised:
        await chat(server).reply(PROMPT, 100)
    seen = []
    reply = await chat(server).reply(PROMPT, 100, seen.append)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "secret" not in "".join([*traceback.format_exception(raised.value), *seen, reply.text])


@pytest.mark.parametrize(
    ("pages", "wanted", "window"),
    [
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]}}, None, 4096),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]}}, 32000, 4096),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 16000}]}}, None, 16000),
        ({"/props": {"default_generation_settings": {"n_ctx": 2048}}}, None, 2048),
        ({"/v1/models": {"data": "odd"}}, None, UNKNOWN_WINDOW),
        ({}, 32000, 32000),
    ],
)
async def test_the_window_is_the_one_that_the_server_runs(server, pages, wanted, window):
    server.pages = pages
    assert await chat(server).window(wanted) == window


@pytest.mark.parametrize(
    ("name", "shown", "wanted", "window"),
    [
        ("m:120b-cloud", {"model_info": {"gptoss.context_length": 131072}}, None, 131072),
        ("m:cloud", {"model_info": {"gptoss.context_length": 131072}}, 32000, 32000),
        ("m:cloud", {}, 32000, 32000),
        ("copy", {"remote_host": "https://ollama.com:443"}, 32000, 32000),
        ("local", {"model_info": {"llama.context_length": 131072}}, 32000, 4096),
    ],
)
async def test_only_ollamas_cloud_runs_a_model_with_its_whole_window(server, name, shown, wanted, window):
    server.pages = {"/api/ps": {"models": []}, "/api/show": shown}
    assert await Chat(f"ollama:{name}@{server.url}", Settings()).window(wanted) == window


async def ollama(server):
    server.pages = {"/api/ps": {"models": [{"name": "m", "context_length": 4096}]}}
    model = chat(server, "ollama")
    await model.window()
    return model


@pytest.mark.parametrize("counted", [4096, 4095, 2050, 2060])
async def test_a_prompt_that_the_server_cut_in_silence_is_an_overflow(server, counted):
    server.script["any"] = Say("Nonsense.", usage=(counted, 3))
    with pytest.raises(ContextOverflowError):
        await (await ollama(server)).reply(PROMPT, 100)


async def test_a_turn_that_the_server_dropped_in_silence_is_an_overflow(server):
    server.script["any"] = Say("Nonsense.", usage=(60, 3))
    with pytest.raises(ContextOverflowError):
        await (await ollama(server)).reply(PROMPT.replace(turns=("A passage. " * 500, "So far.", "Go on.")), 100)


async def test_a_prompt_that_happens_to_fill_half_the_window_is_no_overflow(server):
    server.script["any"] = "Yes."
    reply = await (await ollama(server)).reply(PROMPT.replace(turns=("tide" * 2048,)), 100)
    assert (reply.text, reply.input_tokens) == ("Yes.", 2050)


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("gpt-4o", "PROVIDER:MODEL"),
        ("opnai:m", "Did you mean 'openai'"),
        ("deepseek:deepseek-chat", "DEEPSEEK_API_KEY is not set"),
        ("openai:m@localhost:8000", "http://"),
        ("openai:m@http://me:hunter2@127.0.0.1/v1", "no password"),
    ],
)
def test_a_wrong_name_says_how_to_put_it_right(name, cure):
    with pytest.raises((SettingsError, ModelRefusedError), match=cure) as raised:
        Chat(name, Settings())
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("provider", ["google", "bedrock"])
def test_a_missing_extra_says_what_to_install(server, monkeypatch, provider):
    monkeypatch.setitem(sys.modules, f"pydantic_ai.providers.{provider}", None)
    with pytest.raises(ModelRefusedError, match=r'pip install .*"pydantic-ai-slim\['):
        chat(server, provider)


def test_a_models_name_may_hold_colons_and_at_signs():
    assert Address.parse("ollama:qwen3:8b@http://box:11434/") == Address("ollama", "qwen3:8b", "http://box:11434")
    assert Address.parse("google-cloud:claude@20250101").model == "claude@20250101"
    assert not any(map(is_hosted, ["sentence-transformers/all-MiniLM-L6-v2", r"C:\models\e5", "C:/e5", "./a:b"]))


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('Here you are:\n```json\n{"a": ["x"]}\n```\nEnjoy [it].', {"a": ["x"]}),
        ("['x', 'y',]", ["x", "y"]),
        ('{"a": ["x", "y", "cut of', {"a": ["x", "y"]}),
        ('[see below] {"a": "two\nlines"}', {"a": "two\nlines"}),
    ],
)
def test_json_is_found_however_it_is_wrapped(reply, value):
    assert list(json_values(reply)) == [value]
