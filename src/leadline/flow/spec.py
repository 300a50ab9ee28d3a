"""The shape of a flow's file."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat

from leadline.flow.processor import Conf

Name = Annotated[str, Field(min_length=1, max_length=200)]
OnError = Literal["skip", "drop", "fail"]


class NodeSpec(Conf):
    """A processor with its settings."""

    name: Name
    """What edges and traces call the node."""
    processor: Name
    """A processor's registered name. `leadline flow list` shows them."""
    processor_conf: dict[str, Any] | None = None
    """The processor's settings."""
    timeout: PositiveFloat | None = None
    """Seconds after which the node counts as failed."""
    on_error: OnError = "skip"
    """If the node fails: `skip` passes a transform's input on, `drop` gives no hits, and `fail` ends the run."""


class EdgeSpec(Conf):
    """Carries the hits and variables of one node to another."""

    source: Name
    """The node that runs first."""
    target: Name
    """The node that waits for it."""
    condition: str | None = None
    """A rule, such as `len(Hits) == 0`. The edge is live if it holds, or if there is none."""


class FlowSpec(Conf):
    """A retrieval pipeline, as a directed acyclic graph."""

    schema_: str | None = Field(None, alias="$schema")
    """For editors: where the output of `leadline flow schema` is kept."""
    version: Literal[1] = 1
    """The version of this format."""
    name: Name | None = None
    """What results call the flow. By default, its file's name."""
    description: str = ""
    """A line for `leadline flow list`."""
    variables: dict[str, Any] = Field(default_factory=dict)
    """Names that rules can use, with their defaults. A request can override these and no others."""
    timeout: PositiveFloat | None = None
    """Seconds after which only instant nodes still run. Unset, `limits.flow_seconds` more than its nodes' timeouts."""
    nodes: list[NodeSpec] = Field(min_length=1)
    """The steps of the flow, in any order."""
    edges: list[EdgeSpec] = Field(default_factory=list)
    """A node gets its parents' hits in the order of these."""
    output: Name | None = None
    """The node whose hits are the result. Needed when several nodes have no outgoing edge."""
