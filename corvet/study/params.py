"""params.yaml, checked."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from corvet.documents import Document
from corvet.learn.recipe import AnyRecipe


class IngestParams(Document):
    test_share: float = Field(ge=0, lt=1)


class ReaderParams(Document):
    exclude: dict[str, str]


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
    overlays: int = Field(ge=0, le=100)


class RegisterParams(Document):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)


class PromoteParams(Document):
    max_index_error: PositiveFloat | None
    max_refusal_rate: float = Field(ge=0, le=1)


class Params(Document):
    protocol: str
    ingest: IngestParams
    readers: ReaderParams
    prelabel: AnyRecipe
    agreement: AgreementParams
    gate: GateParams
    split: SplitParams
    train: AnyRecipe
    evaluate: EvaluateParams
    registry: RegisterParams = Field(alias="register")  # pydantic's models have a `register`
    promote: PromoteParams

    @field_validator("prelabel")
    @classmethod
    def _check_prelabel(cls, recipe: AnyRecipe) -> AnyRecipe:
        if not recipe.learns_points:
            raise ValueError("pre-labels are points, so `loss` must be mse or both")
        return recipe
