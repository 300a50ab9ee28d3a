import json

import pytest

from leadline.core.errors import NotFoundError
from leadline.core.settings import Limits
from leadline.flow.catalogue import Catalogue
from leadline.flow.faults import InvalidFlowError
from leadline.retrieval import PRESETS
from tests.flow.toys import node, spec

SHORT = spec({"a": node("limit")})
PRESET_NAMES = {"keyword", "dense", "hybrid", "standard", "deep"}


@pytest.fixture
def catalogue(home):
    (home / "flows" / "rules").mkdir(parents=True)
    (home / "flows" / "mine.yaml").write_text(json.dumps(SHORT))
    for clutter in "notes.txt", "._mine.json", "rules/pins.json":
        (home / "flows" / clutter).write_text("not a flow")
    return Catalogue(home, Limits(), PRESETS)


def test_the_static_flows_are_the_presets_and_the_home_folders(catalogue):
    flows = catalogue.flows()
    assert set(flows) == {*PRESET_NAMES, "mine"}
    assert all(flow.name == name for name, flow in flows.items())
    assert all(flows[name].description for name in PRESET_NAMES)


def test_get_takes_a_name_a_file_a_dict_or_a_flow(catalogue):
    mine, file = catalogue.get("mine"), catalogue.folder / "mine.yaml"
    assert catalogue.get("mine") is mine is catalogue.get(mine)
    assert [catalogue.get(each).name for each in (file, str(file), SHORT)] == ["mine", "mine", "flow"]
    with pytest.raises(NotFoundError, match="Did you mean 'hybrid'"):
        catalogue.get("hybird")


def test_a_name_is_never_a_path(catalogue):
    for name in str(catalogue.folder / "mine.yaml"), "../flows/mine", "rules/pins":
        with pytest.raises(NotFoundError):
            catalogue.named(name)


def test_shadows_and_broken_files_are_reported_together_and_harm_no_other_flow(catalogue):
    for name, text in {"hybrid.json": json.dumps(SHORT), "mine.json": json.dumps(SHORT), "torn.json": "{"}.items():
        (catalogue.folder / name).write_text(text)
    with pytest.raises(InvalidFlowError, match=r"(?s)3 faults.*taken by a preset.*taken by mine.json.*never closed"):
        catalogue.flows()
    assert catalogue.get("keyword").name == "keyword"


def test_an_untrusted_flow_may_name_only_the_models_of_static_flows(catalogue):
    def ranking(model):
        return json.dumps(spec({"a": node("rank", model=model)}), indent=1)

    (catalogue.folder / "ranked.json").write_text(ranking("ours/ranker"))
    assert catalogue.untrusted(ranking("ours/ranker")).plan.models == {"ours/ranker"}
    with pytest.raises(InvalidFlowError, match="new model") as caught:
        catalogue.untrusted(ranking("theirs/ranker"))
    assert caught.value.faults[0].line == 7


def test_a_copy_of_a_preset_goes_by_its_own_name(catalogue):
    (copy := catalogue.folder / "copy.json").write_text(json.dumps(SHORT | {"name": "standard"}))
    assert catalogue.get("copy").name == catalogue.get(copy).name == "copy"
