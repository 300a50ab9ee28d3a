import pytest

from leadline.core.errors import SettingsError
from leadline.core.settings import Settings

URL = "http://127.0.0.1:1/v1"


def test_each_layer_beats_the_one_before(home, monkeypatch):
    (home / "leadline.toml").write_text(
        "max_rounds = 5\ntoken_budget = 5\ntime_budget = 5\n[hosted]\nretries = 5\ntimeout = 5"
    )
    for name in ("TOKEN_BUDGET", "TIME_BUDGET", "HOSTED_TIMEOUT"):
        monkeypatch.setenv(f"LEADLINE_{name}", "6")
    settings = Settings.load(time_budget=7, max_rounds=None)
    assert (settings.max_rounds, settings.token_budget, settings.time_budget) == (5, 6, 7)
    assert (settings.hosted.retries, settings.hosted.timeout) == (5, 6)
    assert settings.but(time_budget="8", token_budget=None).model_dump() == settings.model_dump() | {"time_budget": 8}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_may_be_saved_as_windows_does(home, encoding):
    (home / "leadline.toml").write_text("max_rounds = 5\r\n", encoding=encoding, newline="")
    assert Settings.load().max_rounds == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_round = 2", "Did you mean 'max_rounds'"),
        ("[hosted]\nretrys = 2", "Did you mean 'hosted.retries'"),
        ("max_rounds = 0", "Wrong value for 'max_rounds'"),
        ("llm = ollama", "not valid TOML"),
        ('llm_url = "http://me:hunter2@127.0.0.1"', "no password"),
    ],
)
def test_a_fault_in_the_file_is_named(home, text, message):
    (home / "leadline.toml").write_text(text)
    with pytest.raises(SettingsError, match=message) as raised:
        Settings.load()
    assert "hunter2" not in str(raised.value)


def test_a_near_miss_in_the_environment_is_refused_and_a_stranger_is_not(monkeypatch):
    monkeypatch.setenv("LEADLINE_API_KEY", "x")
    assert Settings.load().llm is None
    monkeypatch.setenv("LEADLINE_MAX_ROUND", "2")
    with pytest.raises(SettingsError, match="LEADLINE_MAX_ROUNDS"):
        Settings.load()


def test_the_url_goes_only_with_its_own_provider(home):
    (home / "leadline.toml").write_text(
        f'llm = "openai:a"\nllm_url = "{URL}"\nplanner = "openai:b"\nwriter = "anthropic:c"'
    )
    settings = Settings.load()
    assert [settings.model_for(role) for role in ("reader", "planner", "writer")] == [
        f"openai:a@{URL}",
        f"openai:b@{URL}",
        "anthropic:c",
    ]
    assert Settings(planner="ollama:p", writer="deepseek:w", llm_url=URL).model_for("writer") == "deepseek:w"
    assert Settings.load(llm="deepseek:d").model_for("reader") == "deepseek:d"
    assert settings.but(llm="deepseek:d").model_for("reader") == "deepseek:d"


def test_the_servers_hosts_may_be_a_list(home):
    (home / "leadline.toml").write_text('[server]\nhosts = ["a.example", "b.example"]')
    assert Settings.load().server.hosts == "a.example,b.example"
