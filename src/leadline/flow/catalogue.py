"""The flows of one library: the presets, the files in its `flows/` folder, and those that come with a request."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from leadline.core.errors import NotFoundError, did_you_mean
from leadline.core.settings import Limits
from leadline.flow.faults import Fault, InvalidFlowError
from leadline.flow.flow import Flow
from leadline.flow.parsing import SUFFIXES, parse_source

FlowLike = str | PathLike[str] | Mapping[str, Any] | Flow
"""A static flow's name, a file, a flow's data, or a flow."""


class Catalogue:
    """A static flow is known by its file's name, and is read once."""

    def __init__(self, home: Path, limits: Limits, presets_folder: Path) -> None:
        self.folder, self.presets_folder = home / "flows", presets_folder
        self._limits = limits
        self._loaded: dict[str, Flow] = {}

    def get(self, flow: FlowLike) -> Flow:
        """Any flow of the library's own user. A server must use `named` and `untrusted` instead."""
        if isinstance(flow, Flow):
            return flow
        if isinstance(flow, str):
            is_path = Path(flow).suffix.lower() in SUFFIXES or Path(flow).name != flow
            if flow in self._loaded or flow in self.files() or not (is_path or Path(flow).is_file()):
                return self.named(flow)
        return Flow.load(flow, limits=self._limits) if isinstance(flow, Mapping) else self._read(Path(flow))

    def named(self, name: str) -> Flow:
        """A static flow. The name is never taken as a path."""
        if name not in self._loaded:
            files = self.files()
            if name not in files:
                cure = did_you_mean(name, files) or f" The flows are {', '.join(files)}."
                raise NotFoundError(f"There is no flow named {name!r}.{cure}")
            first, *rivals = files[name]
            holder = "a preset" if first.parent == self.presets_folder else first.name
            if rivals:
                message = f"The name {name!r} is taken by {holder}. Rename this file."
                raise InvalidFlowError(Fault(message=message, file=str(rival), code="name_taken") for rival in rivals)
            self._loaded[name] = self._read(first)
        return self._loaded[name]

    def untrusted(self, flow: Mapping[str, Any] | str, models: Collection[str] = ()) -> Flow:
        """A flow from a request, as data or as JSON or YAML text, whose faults then have lines.

        It may name no path or URL, and no model but `models` and those that the static flows name.
        """
        known = {*models, *(model for static in self.flows().values() for model in static.plan.models)}
        source = parse_source(flow, "flow", self._limits) if isinstance(flow, str) else flow
        return Flow.load(source, limits=self._limits, trusted=False, models=known)

    def flows(self) -> dict[str, Flow]:
        """Every static flow by name, presets first. Raises `InvalidFlowError` with the faults of them all."""
        flows, faults = {}, list[Fault]()
        for name in self.files():
            try:
                flows[name] = self.named(name)
            except InvalidFlowError as error:
                faults += error.faults
        if faults:
            raise InvalidFlowError(faults)
        return flows

    def files(self) -> dict[str, list[Path]]:
        """The files that claim each name. Hidden files and subfolders, where rule files can live, are left out."""
        files: dict[str, list[Path]] = {}
        for folder in self.presets_folder, self.folder:
            for path in sorted(folder.glob("[!.]*")):
                if path.suffix.lower() in SUFFIXES and path.is_file():
                    files.setdefault(path.stem, []).append(path)
        return files

    def is_preset(self, name: str) -> bool:
        return any(name == preset.stem for preset in self.presets_folder.iterdir())

    def _read(self, file: Path) -> Flow:
        """A copy of a preset goes by its file's name, though it may still hold the preset's."""
        flow = Flow.load(file, limits=self._limits)
        return Flow(replace(flow.plan, name=file.stem)) if self.is_preset(flow.name) else flow
