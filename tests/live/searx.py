"""A real searx on loopback: Debian's. Its only engine is a site on loopback, so no query leaves the machine."""

import os
import secrets
import subprocess
from pathlib import Path

import yaml

from tests.live import programs
from tests.live.opensearch import wait_until_up

SHARED = Path("/usr/share/python3-searx")


class Searx:
    """A context manager. Its engine asks `engine_url?q=QUERY` for `{"found": [{"url", "title", "text"}]}`."""

    def __init__(self, folder, engine_url):
        self.folder, port = Path(folder), programs.free_port()
        self.url = f"http://127.0.0.1:{port}"
        engine = {"name": "loopback", "engine": "json_engine", "shortcut": "lo", "categories": "general"}
        engine |= {"search_url": f"{engine_url}?q={{query}}", "enable_http": True, "results_query": "found"}
        engine |= {"url_query": "url", "title_query": "title", "content_query": "text"}
        settings = {
            "general": {"debug": False, "instance_name": "test"},
            "brand": {},
            "search": {"safe_search": 0, "autocomplete": "", "default_lang": "", "ban_time_on_fail": 0},
            "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": secrets.token_hex(), "base_url": False},
            "ui": {"static_path": str(SHARED / "static"), "templates_path": str(SHARED / "templates")},
            "outgoing": {"request_timeout": 30.0},
            "engines": [engine],
            "locales": {"en": "English"},
            "doi_resolvers": {"none": self.url},
            "default_doi_resolver": "none",
        }
        settings["search"]["max_ban_time_on_fail"] = 0
        settings["server"] |= {"image_proxy": False, "http_protocol_version": "1.0", "method": "POST"}
        settings["ui"] |= {"default_theme": "oscar", "default_locale": "", "theme_args": {}}
        (self.folder / "settings.yml").write_text(yaml.safe_dump(settings))

    def start(self):
        environment = {"PATH": os.defpath, "SEARX_SETTINGS_PATH": str(self.folder / "settings.yml")}
        log = self.folder / "searx.log"
        with log.open("a") as output:
            self.process = subprocess.Popen([programs.searx()], env=environment, stdout=output, stderr=output)
        wait_until_up(self.process, f"{self.url}/healthz", log)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
