"""results.json, schema 1. Stored files must keep opening: add fields with defaults, and change none."""

import math
from typing import Any, Literal, get_args

import msgspec

SCHEMA = 1
BUILT_IN_ROUTE = "builtin"

Status = Literal["pass", "fail", "unsupported", "error", "crash", "timeout"]
STATUSES: tuple[Status, ...] = get_args(Status)
AtFault = Literal["", "the exporter", "TensorRT"]
Evidence = Literal["measured", "simulated", "modelled"]


class Accuracy(msgspec.Struct, gc=False):
    """The largest errors of a case. null means unbounded, as when a NaN stands for a number."""

    max_abs: float | None
    max_rel: float | None
    max_ulp: float | None
    bound_ulp: float
    ulps_of: str
    """The dtype whose ULPs are counted."""

    @property
    def share(self) -> float:
        """Of the bound, that the error uses. Infinite where an exact result was due and did not come."""
        if self.max_ulp is None or (self.max_ulp and not self.bound_ulp):
            return math.inf
        return self.max_ulp and self.max_ulp / self.bound_ulp


class Mismatch(msgspec.Struct, gc=False):
    output: str
    index: list[int]
    got: str
    expected: str


class Latency(msgspec.Struct, omit_defaults=True):
    """GPU time of one execution of an engine, in microseconds."""

    method: Literal["cuda-graph", "events"]
    median_us: float
    p5_us: float
    p95_us: float
    spread: float
    """(p95 - p5) / median."""
    enqueue_us: float
    build_ms: float
    bytes_per_second: float | None = None
    """For data movement: bytes read and written, over the median."""
    copy_bytes_per_second: float | None = None
    """The same figure for a plain device copy that moves as many bytes."""
    samples_us: list[float] = []
    built_from: str = ""
    """A digest of the network, its weights, the builder's settings, TensorRT's version and the driver's."""


class Result(msgspec.Struct, omit_defaults=True):
    id: str
    op: str
    status: Status
    unexpected: bool = False
    """Whether this result fails the run, once expectations are applied."""
    expectation: str = ""
    """The reason of the expectation that covers this case."""
    name: str = ""
    """The name that a case file gave, as it was written."""
    mode: str = ""
    dtype: str = ""
    shape_mode: str = ""
    shape: str = ""
    data: str = ""
    attrs: dict[str, Any] = {}
    input_shapes: dict[str, list[int]] = {}
    model_ops: list[str] = []
    """The ops of the --model that this case stands for: each one's position, name and place."""
    invalid: bool = False
    """Whether the input is one that must be rejected."""
    lacking: bool = False
    """Whether it is `unsupported` for what the backend lacks, such as a dtype."""
    optimization_level: int | None = None
    """The builder's, where it was not TensorRT's default."""
    rejected_by: Literal["", "InvalidInput", "TensorRT", "Paddle", "assertion"] = ""
    reason: str = ""
    accuracy: Accuracy | None = None
    mismatches: list[Mismatch] = []
    not_judged: list[str] = []
    """Outputs that depend on something broken in the set-up, and so blame no converter."""
    wrong_if: str = ""
    """For a simulated pass: what NVIDIA allows, and no version was seen to do, that would make it fail."""
    at_fault: AtFault = ""
    """For a route through ONNX: what ONNX Runtime showed on the same file."""
    finding: str = ""
    """The known fault of the route that explains this failure."""
    log: str = ""
    rerun: str = ""
    """The command that runs this case again."""
    latency: Latency | None = None
    notes: list[str] = []
    """What the result does not show. Each is a phrase, and then maybe a colon and its details."""
    output_errors: dict[str, Accuracy] = {}
    """For a whole model: the errors of each output."""
    diverges_at: list[str] = []
    """For a whole model that is wrong: the fewest ops that are so by themselves, as in `model_ops`."""


class Environment(msgspec.Struct):
    backend: str
    evidence: Evidence
    version: str
    """The version of what is under test: TensorRT, TensorRT-RTX for `sim`, Paddle for its two backends."""
    versions: dict[str, str] = {}
    gpu: str | None = None
    driver: str | None = None
    seed: int = 0
    commit: str | None = None
    """The git commit of the converters under test, with `-dirty` if they have uncommitted changes."""
    settings: dict[str, str] = {}
    """Builder settings, and whatever else the backend found that bears on results."""
    converters: dict[str, str] = {}
    """The file of each user's converter, by op."""
    route: str = BUILT_IN_ROUTE
    """Whose conversion was tested."""
    route_version: str = ""
    references: dict[str, str] = {}
    """The file of each user's reference, by op."""
    replaced_references: list[str] = []
    """The ops among them that the catalogue has too."""

    @property
    def label(self) -> str:
        return f"{self.route_label} on {self.backend_label}" if self.route_label else self.backend_label

    @property
    def route_label(self) -> str:
        return "" if self.route == BUILT_IN_ROUTE else f"{self.route} {self.route_version}"

    @property
    def backend_label(self) -> str:
        evidence = "" if self.evidence == "measured" else f" ({self.evidence})"
        inner = self.versions.get("tensorrt", self.version)
        tensorrt = "" if inner == self.version else f" with TensorRT {inner}"
        return f"{self.backend} {self.version}{tensorrt}{evidence}"

    @property
    def setting(self) -> str:
        """What the label leaves unsaid of the TensorRT and the GPU."""
        parts = [
            f"built by TensorRT-RTX {self.version}" if self.evidence == "simulated" else "",
            f"posing as {self.settings['posing_as']}" if "posing_as" in self.settings else "",
            f"on {self.gpu}" if self.gpu else "",
        ]
        return ", ".join(filter(None, parts))


class Selection(msgspec.Struct):
    planned: int
    """How many results the run holds when it is complete."""
    filters: list[str] = []
    """The options that made this less than the whole built-in matrix, the shard aside."""
    shard: tuple[int, int] | None = None
    """(I, N), with I from 1."""
    latency: bool = False
    fingerprint: str = ""
    """A digest of the cases before sharding, and of the converters' source. Shards of one run share it."""
    matrix: int = 1
    """The edition of the built-in matrix. Its ids are comparable within one."""


class Run(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    environment: Environment
    selection: Selection
    command: str
    """`trtconform run` with the options that bear on a case's result."""
    started: str
    """ISO 8601, in UTC."""
    seconds: float = 0.0
    complete: bool = False
    stale_expectations: list[str] = []
    mended: list[str] = []
    """The route's known faults that this run no longer shows."""
    engine_seconds: dict[str, float] = {}
    """By op: the mean time that a worker spent on an engine and its cases."""
    results: list[Result] = []

    @property
    def as_expected(self) -> bool:
        """A shard may hold only unsupported cases. The merged run may not."""
        unexpected = any(result.unexpected for result in self.results)
        shows_something = has_verdict(self.results) or bool(
            self.results and (self.selection.shard or (1, 1))[1] > 1
        )
        return self.complete and shows_something and not unexpected and not self.stale_expectations


def has_verdict(results: list[Result]) -> bool:
    return any(result.status != "unsupported" for result in results)
