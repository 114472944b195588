"""What a reviewer reads and what it may find: claims, fault categories and findings."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints


class Category(StrEnum):
    """A kind of fault in a claim."""

    UNSUPPORTED = "unsupported_claim"
    UNGROUNDED = "ungrounded_excerpt"
    MISSING_NOT = "missing_not_constraint"
    RECOMMENDATION = "recommendation_exceeds_evidence"
    LOW_VALUE = "valid_but_low_value"
    CONTRADICTION = "unmapped_contradiction"
    TEMPORAL = "temporal_mismatch"
    DEFINITION_DRIFT = "definition_drift"
    STALE = "stale_claim"
    SOURCE_QUALITY = "source_quality_problem"
    MONOPOLY = "source_cluster_monopoly"
    SCOPE_WIDENING = "scope_widening"
    OVERGENERALIZED = "overgeneralized_claim"
    HIDDEN_SYNTHESIS = "hidden_synthesis"
    OVERPRODUCTION = "claim_overproduction"


Severity = Literal["info", "warn", "block"]
Confidence = Literal["low", "medium", "high"]
Pass = Literal["general", "narrow_critic", "heuristic"]

SEVERITIES: tuple[Severity, ...] = ("info", "warn", "block")
CONFIDENCES: tuple[Confidence, ...] = ("low", "medium", "high")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _none_if_blank(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


AnyCase = BeforeValidator(_lower)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OptionalText = Annotated[str | None, BeforeValidator(_none_if_blank)]


class Lenient(BaseModel):
    """A record of research-os's, which has keys that are none of a reviewer's business."""

    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Claim(Lenient):
    """A research claim: exactly the fields that a model is shown."""

    claim_id: Text
    asserts: Text
    scope: OptionalText = None
    """Where the claim holds."""
    disclaims: OptionalText = Field(default=None, alias="not")
    evidence_excerpt: Text
    confidence: Annotated[Confidence, AnyCase]
    source_ids: tuple[Text, ...] = Field(min_length=1)


@dataclass(frozen=True, slots=True)
class Fault:
    """One finding, as one pass made it."""

    found_by: Pass
    category: Category
    severity: Severity
    claim_ids: tuple[str, ...]
    source_ids: tuple[str, ...] = ()
    summary: str = ""
    evidence: str = ""
    required_action: str = ""
    confidence: Confidence = "low"

    @property
    def flags(self) -> bool:
        """Whether the finding holds its claims back. One of severity `info` doesn't."""
        return self.severity != "info"
