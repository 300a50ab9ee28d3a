"""Settings, from weakest to strongest: defaults, `leadline.toml`, `LEADLINE_*`, then flags or the constructor.

From weakest to strongest, settings come from the defaults, `leadline.toml` in the home folder, the environment, flags
or the client's constructor, and the arguments of one call. The setting `limits.file_mb` is `file_mb` under `[limits]`
in the file, `LEADLINE_LIMITS_FILE_MB` in the environment, and `limits={"file_mb": 500}` in Python.

An unknown key is refused, and so is a variable that is nearly the name of a setting. Secrets are never settings: each
comes from an environment variable of its own.
"""

import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from leadline.core.decoding import decode
from leadline.core.errors import SettingsError, did_you_mean

FILE_NAME = "leadline.toml"
PREFIX = "LEADLINE_"

Role = Literal["planner", "reader", "writer"]


class Section(BaseModel):
    # Not `use_attribute_docstrings`, with which every command would begin by parsing this file.
    model_config = ConfigDict(extra="forbid", frozen=True)


class Limits(Section):
    """Input past one of these is refused at once, by name."""

    file_mb: PositiveFloat = 200
    """The size of one file or download."""
    unpacked_mb: PositiveFloat = 1024
    """The size of an archive or a zipped format such as DOCX once unpacked, with all that is packed within it."""
    read_seconds: PositiveFloat = 300
    """The time that reading one file may take, or one page of it that needs OCR."""
    question_chars: PositiveInt = 8000
    """The length of a question or query."""
    flow_mb: PositiveFloat = 1
    """The size of a flow file."""
    flow_nodes: PositiveInt = 1000
    """The nodes in one flow."""
    flow_seconds: PositiveFloat = 120
    """The time for one run of a flow that has no `timeout`, besides that for loading models."""
    rule_chars: PositiveInt = 2000
    """The length of one rule."""
    rule_depth: PositiveInt = 32
    """How deeply a rule may nest."""
    compiled_chars: PositiveInt = 30_000
    """The length of all of a flow's rules and patterns. Rules that differ only in strings and numbers count once."""
    json_depth: PositiveInt = 200
    """How deeply JSON or YAML may nest."""


class Web(Section):
    """Fetching pages, for `add` and for web search."""

    max_pages: PositiveInt = 200
    """The most pages that one crawl fetches."""
    concurrency: PositiveInt = 4
    """Requests under way at once."""
    timeout: PositiveFloat = 30
    """Seconds for one page, from start to end."""
    search: str | None = None
    """The connection that searches the web. Unset, the only one that is a search engine."""
    results: int = Field(default=5, ge=1, le=20)
    """How many results of one web search are read."""
    result_timeout: PositiveFloat = 10
    """Seconds to fetch and read the results of one web search. A page that is later gives only its snippet."""
    private_results: bool = False
    """Whether a web search may lead to pages on private networks, as an intranet's search engine does."""


class Connection(Section):
    """An outside service, which flows and attached collections call by its name."""

    kind: Literal["elasticsearch", "opensearch", "milvus", "searxng", "tavily", "brave"]
    """What the service is: `elasticsearch`, `opensearch`, `milvus`, `searxng`, `tavily` or `brave`."""
    url: str = ""
    """Its address, with no password. Tavily and Brave need none. For Milvus over TLS, write `milvus+tls://`."""
    user: str = ""
    """With a user, the secret is a password. Without one, it is an API key, a token, or Milvus's `USER:PASSWORD`."""
    secret_env: str = ""
    """The environment variable that holds the secret. It defaults to `TAVILY_API_KEY` or `BRAVE_API_KEY` for those."""
    ca_file: Path | None = None
    """The certificates to trust, in place of the usual ones."""
    timeout: PositiveFloat = 10
    """Seconds after which a search goes on without it."""

    @model_validator(mode="after")
    def _is_whole_and_holds_no_secret(self) -> Self:
        schemes = r"https?|milvus(\+tls)?" if self.kind == "milvus" else "https?"
        needs_url = self.url or self.kind not in ("tavily", "brave")
        if needs_url and not re.fullmatch(rf"({schemes})://[^\s@?#/][^\s@?#]*", self.url):
            raise ValueError("give it a url such as https://HOST:PORT, with no password or query")
        if not re.fullmatch("([A-Z_][A-Z0-9_]*)?", self.secret_env):
            raise ValueError("secret_env is the name of an environment variable, in capitals, and not the secret")
        if self.user and not self.secret_env:
            raise ValueError("a user needs a secret_env, the name of the variable that holds the password")
        return self

    def secret(self) -> str:
        """The password or key; empty if there is none. Tavily's and Brave's variables have their usual names."""
        variable = self.secret_env or (f"{self.kind.upper()}_API_KEY" if self.kind in ("tavily", "brave") else "")
        secret = os.environ.get(variable, "").strip() if variable else ""
        if variable and not (secret and secret.isprintable() and (self.user or secret.isascii())):
            fault = "holds characters that no key has" if secret else "is not set"
            raise SettingsError(f"The environment variable {variable} {fault}. The {self.kind} connection needs it.")
        return secret


class Hosted(Section):
    """Calls to language models, hosted embedders and rerank services."""

    timeout: PositiveFloat = 300
    """Seconds that a service may stay silent."""
    retries: NonNegativeInt = 3
    """Further attempts after a rate limit, a server error or a lost connection. A stall gets one at most."""
    concurrency: PositiveInt = 4
    """Requests under way at once, for each model."""
    batch_texts: PositiveInt = 64
    """The most texts in one request to an embedder or a ranker."""
    batch_tokens: PositiveInt = 8000
    """The most tokens in one request to an embedder."""


class Server(Section):
    """`leadline serve`."""

    concurrency: PositiveInt = 64
    """Searches, questions and uploads under way at once, in each worker. One more is answered with 429."""
    user_concurrency: PositiveInt = 8
    """How many of those may be one user's."""
    body_mb: PositiveFloat = 2
    """The size of a request's JSON. An upload may be as large as `limits.file_mb`."""
    hosts: str = ""
    """The names that the server is reached by besides localhost, with commas between them."""
    drain_seconds: NonNegativeInt = 20
    """How long shutdown waits for the requests under way."""
    user_header: str = Field(default="", pattern=r"^[A-Za-z0-9-]*$")
    """The header in which a sign-in proxy names the user, such as `X-Forwarded-User`. Unset, none is believed."""
    proxies: str = "127.0.0.1, ::1"
    """The addresses or networks from which that header is believed, with commas between them."""

    @field_validator("hosts", "proxies", mode="before")
    @classmethod
    def _may_be_a_list(cls, hosts: Any) -> Any:
        return ",".join(map(str, hosts)) if isinstance(hosts, list | tuple) else hosts

    @field_validator("proxies")
    @classmethod
    def _are_networks(cls, proxies: str) -> str:
        for each in proxies.split(","):
            ipaddress.ip_network(each.strip())
        return proxies


class Settings(Section):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("leadline"))
    """The folder that holds `leadline.toml`, `flows/` and the data."""
    store: str | None = None
    """A Milvus server for the library, as `milvus://HOST:PORT`. Unset or `sqlite`, it is a file in the home folder."""
    state: str | None = None
    """A database for runs, marks and users, as `postgresql://USER@HOST:PORT/NAME`. Unset, it is `state.db`."""
    embedder: str | None = None
    """The embedder of new collections. Unset, it is chosen by the language of their text."""
    ranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The model of `rank` nodes that name none."""
    qa_model: str = "deepset/tinyroberta-squad2"
    """The extractive question-answering model of the `answer` processor, by hub name or folder."""
    entailment_model: str | None = None
    """The model that checks claims and near misses, by hub name or folder. Unset, it is chosen by language."""
    device: str = "cpu"
    """Where local models run: `cpu`, or a GPU by `cuda` or `directml`, with `:1` for the second. Ray uses CPUs."""
    llm: str | None = None
    """The language model, as `PROVIDER:MODEL`. Unset, none is used."""
    llm_url: str | None = None
    """The address of the language model's server, if it is not the provider's own."""
    planner: str | None = None
    """The model that plans and reflects, in place of `llm`."""
    reader: str | None = None
    """The model that answers the steps that others wait for, and that `llm_rank` uses, in place of `llm`."""
    writer: str | None = None
    """The model that writes the report, in place of `llm`."""
    context_window: PositiveInt | None = None
    """The language model's window, in tokens. Unset, it is looked up."""
    evidence_tokens: PositiveInt = 8000
    """The most tokens of evidence that the writer reads, however large its window."""
    max_rounds: PositiveInt = 3
    """The most rounds of searching in one `ask`."""
    token_budget: PositiveInt | None = None
    """The most tokens that one `ask` may spend."""
    time_budget: PositiveFloat | None = None
    """The most seconds that one `ask` may spend."""
    save_runs: bool = True
    """Whether each `ask` is kept in `state.db`, to be shown, resumed or followed up."""
    limits: Limits = Limits()
    hosted: Hosted = Hosted()
    web: Web = Web()
    server: Server = Server()
    connections: dict[str, Connection] = {}
    """Outside indexes and search engines, by name."""

    @field_validator("state")
    @classmethod
    def _is_postgresql(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"postgresql(\+tls)?://[^\s:@/]+@([\w.-]+|\[[\da-f:]+\])(:\d+)?/[^\s/?@]+", url):
            raise ValueError(
                "write it as postgresql://USER@HOST:PORT/NAME, and the password in LEADLINE_STATE_PASSWORD"
            )
        return url

    @field_validator("device")
    @classmethod
    def _is_a_device(cls, device: str) -> str:
        if not re.fullmatch(r"cpu|(cuda|directml)(:[0-9]{1,3})?", device):
            raise ValueError("write cpu, cuda or directml, or name one of several GPUs as in cuda:1")
        return device

    @field_validator("llm_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^\s@?]+", url):
            raise ValueError("write it as http://HOST:PORT/v1, with no password or query")
        return url

    @classmethod
    def load(cls, home: str | os.PathLike[str] | None = None, **overrides: Any) -> "Settings":
        """Merge all the layers. An override of None is one that was not given."""
        folder = home_folder(home)
        file = folder / FILE_NAME
        layers = {
            str(file): _from_file(file),
            "the environment": _from_environment(),
            "the arguments": {key: value for key, value in overrides.items() if value is not None},
        }
        merged: dict[str, Any] = {}
        for origin, layer in layers.items():
            _check(layer, origin)
            merged = _merge(merged, layer)
        return cls.model_validate({**merged, "home": folder})

    def but(self, **overrides: Any) -> "Settings":
        """These settings with one call's own values on top. An override of None is one that was not given."""
        given = {key: value for key, value in overrides.items() if value is not None}
        _check(given, "the arguments")
        return self.model_validate(_merge(self.model_dump(), given))

    def connection(self, name: str | None, *kinds: str) -> tuple[str, Connection]:
        """The connection of one of these kinds that has this name, or with no name the only one, and its name."""
        fitting = {key: each for key, each in self.connections.items() if each.kind in kinds}
        if name is None and len(fitting) == 1:
            [name] = fitting
        if name is not None and name in fitting:
            return name, fitting[name]
        wanted = " or ".join(f'"{kind}"' for kind in kinds)
        if not fitting:
            raise SettingsError(
                f"There is no connection of the kind {wanted}. "
                f"Add [connections.{name or 'NAME'}] to {self.home / FILE_NAME}, with its kind and url."
            )
        fault = "Several connections fit" if name is None else f"No connection of the kind {wanted} is called {name!r}"
        raise SettingsError(f"{fault}. Name one of: {', '.join(fitting)}.")

    def model_for(self, role: Role) -> str | None:
        """The language model of a role, as `PROVIDER:MODEL` or `PROVIDER:MODEL@URL`; None if the user named none.

        `llm_url` goes with `llm`, and with a role's own model if that has the same provider and no URL of its own.
        Without `llm`, the first role that has a model decides the provider.
        """
        name: str | None = getattr(self, role) or self.llm
        if not (name and self.llm_url) or "://" in name:
            return name
        served = self.llm or self.planner or self.reader or self.writer
        return name if _other_provider(name, served) else f"{name}@{self.llm_url}"


def home_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder that the caller names, else the environment's, else the platform's."""
    return Path(given or os.environ.get(f"{PREFIX}HOME") or Settings().home).expanduser().resolve()


def fields(section: type[Section] = Settings, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every setting's path, with its pydantic field."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from fields(type(field.default), (*path, name))
        else:
            yield (*path, name), field


def _from_file(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(decode(file.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingsError(f"Cannot read {file}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f'{file} is not valid TOML: {error}. A setting looks like: llm = "ollama:NAME"') from error
    if "home" in values:
        raise SettingsError(f"{file} cannot move the folder that it lies in. Use --home or {PREFIX}HOME.")
    return values


def _from_environment() -> dict[str, Any]:
    paths = {"_".join(path).upper(): path for path, _ in fields()}
    values: dict[str, Any] = {}
    for variable, value in os.environ.items():
        name = variable.removeprefix(PREFIX)
        if name == variable or not value:
            continue
        if name in paths:
            *sections, key = paths[name]
            table = values
            for section in sections:
                table = table.setdefault(section, {})
            table[key] = value
        # Only near misses are refused: secrets share the prefix, and Kubernetes sets LEADLINE_PORT unasked.
        elif near := get_close_matches(name, paths, n=1, cutoff=0.85):
            raise SettingsError(f"{variable} is not a setting. Did you mean {PREFIX}{near[0]}?")
    return values


def _check(layer: Mapping[str, Any], origin: str) -> None:
    try:
        Settings.model_validate(layer)
    except ValidationError as error:
        known = [".".join(path) for path, _ in fields()]
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden" and fault["loc"][0] == "connections":
                cure = did_you_mean(str(fault["loc"][-1]), Connection.model_fields)
                cure = cure or " A secret belongs in the environment, in the variable that secret_env names."
                faults.append(f"Unknown setting {key!r} in {origin}.{cure}")
            elif fault["type"] == "extra_forbidden":
                faults.append(f"Unknown setting {key!r} in {origin}.{did_you_mean(key, known)}")
            else:
                faults.append(f"Wrong value for {key!r} in {origin}: {fault['msg'].removeprefix('Value error, ')}.")
        raise SettingsError("\n".join(faults)) from None


def _merge(weak: Mapping[str, Any], strong: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(weak)
    if _other_provider(strong.get("llm"), weak.get("llm")):
        merged.pop("llm_url", None)  # That was another provider's server, and must not be sent this one's key.
    for key, value in strong.items():
        both_tables = isinstance(value, Mapping) and isinstance(weak.get(key), Mapping)
        merged[key] = _merge(weak[key], value) if both_tables else value
    return merged


def _other_provider(model: str | None, other: str | None) -> bool:
    return bool(model and other and model.partition(":")[0].lower() != other.partition(":")[0].lower())
