"""params.yaml, checked."""

from typing import Literal, cast

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from corvet.domain.protocol import Kind, Protocol
from corvet.domain.recipe import PRESETS, AnyRecipe, from_preset
from corvet.domain.task import SUFFIXES
from corvet.domain.traits import Side
from corvet.util.documents import Document

Tag = Literal["modality", "species", "view", "body_part", "patient"]


class IngestParams(Document):
    test_share: float = Field(ge=0, lt=1)
    blank_text: bool
    ignore_tags: list[Tag]
    # These are optional, since the settings of release 0.1.0 lack them.
    ignore_tags_at: dict[str, list[Tag]] = {}
    side: Side = "right"
    require_side: bool = False


class ReaderParams(Document):
    exclude: dict[str, str]
    check_counts: bool = True  # optional, since the settings of release 0.1.0 lack it


class ReviewParams(Document):
    double_share: float = Field(ge=0, le=1)
    repeat_share: float = Field(ge=0, le=1)
    repeat_after_days: float = Field(ge=0, le=3650)


class EchoParams(Document):
    max_days: int = Field(ge=0, le=3650)


class Round(Document):
    after_read: NonNegativeInt
    reason: str = Field(min_length=1)


class AgreementParams(Document):
    rounds: list[Round]


class GateParams(Document):
    min_labels: int = Field(ge=2)
    min_icc: float = Field(ge=0, le=1)
    min_images: PositiveInt


class SplitParams(Document):
    validation_share: float = Field(gt=0, le=0.5)


class EvaluateParams(Document):
    interval_level: float = Field(ge=0.5, lt=1)
    rule_out_sensitivity: float = Field(gt=0.5, lt=1)
    rule_in_specificity: float = Field(gt=0.5, lt=1)
    overlays: int = Field(ge=0, le=100)


class RegisterParams(Document):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)


class CardParams(Document):
    owner: str | None
    intended_use: str | None
    known_limits: str | None
    readers: str | None
    collection: str | None
    consent: str | None
    funding: str | None
    sharing: str | None


class PromoteParams(Document):
    max_index_error: dict[str, PositiveFloat]
    max_bias: PositiveFloat
    max_subgroup_error: PositiveFloat
    champion_margin: NonNegativeFloat
    min_coverage: float = Field(ge=0, le=1)
    max_refusal_rate: float = Field(ge=0, le=1)
    min_patients: int = Field(ge=2)
    automatic: bool

    def error_limit(self, protocol: Protocol) -> float | None:
        """On the main index of a protocol of one kind."""
        return self.max_index_error.get(protocol.main_index, protocol.main.bias_tolerance)


class ScheduleParams(Document):
    retries: int = Field(ge=0, le=10)
    retry_seconds: float = Field(ge=0, le=3600)
    notify: str | None = Field(pattern=r"^[a-z0-9-]+/[a-z0-9-]+$")


class Params(Document):
    protocol: str
    starter: str | None = None  # a folder, in place of the one that comes with Corvet
    ingest: IngestParams
    readers: ReaderParams
    review: ReviewParams
    echo: EchoParams
    prelabel: AnyRecipe
    prelabel_regions: AnyRecipe
    agreement: AgreementParams
    gate: GateParams
    split: SplitParams
    train: AnyRecipe
    train_regions: AnyRecipe
    evaluate: EvaluateParams
    registry: RegisterParams = Field(alias="register")  # pydantic's models have a `register`
    card: CardParams
    promote: PromoteParams
    schedule: ScheduleParams

    def recipe(self, kind: Kind) -> AnyRecipe:
        return cast(AnyRecipe, getattr(self, "train" + SUFFIXES[kind]))

    def prelabeller(self, kind: Kind) -> AnyRecipe:
        return cast(AnyRecipe, getattr(self, "prelabel" + SUFFIXES[kind]))

    @field_validator("prelabel", "prelabel_regions", "train", "train_regions")
    @classmethod
    def _check_kind(cls, recipe: AnyRecipe, field: ValidationInfo) -> AnyRecipe:
        kind = "regions" if str(field.field_name).endswith("_regions") else "points"
        if recipe.kind != kind:
            fitting = [name for name in PRESETS if from_preset({"preset": name}).kind == kind]
            raise ValueError(f"{recipe.preset} learns no {kind}. Use {' or '.join(fitting)}")
        return recipe

    @field_validator("prelabel")
    @classmethod
    def _check_prelabel(cls, recipe: AnyRecipe) -> AnyRecipe:
        if not recipe.learns_points:
            raise ValueError("pre-labels are points, so `loss` must be mse or both")
        return recipe
