"""How a model is trained: the presets, and the keys that change them. This needs no torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from corvet.domain.protocol import Kind
from corvet.util.documents import Document

LIGHT_ENCODER = "mobilenetv3_large_100.ra_in1k"
GENERAL_ENCODER = "vit_small_patch14_dinov2.lvd142m"
FRESH_RATE = 0.003  # the learning rate of a network that has yet to see a radiograph


class Recipe(Document):
    preset: str
    encoder: str
    pretrained: bool = True
    size: int = Field(ge=64, le=2048, multiple_of=32)
    batch: int = Field(ge=2)
    epochs: NonNegativeInt
    min_steps: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    schedule: Literal["cosine", "constant", "plateau"]
    patience: NonNegativeInt = 0
    self_training: int = Field(0, ge=0, le=10)
    seed: int = Field(0, ge=0, lt=2**63)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "mixed", "full"] = "auto"
    processes: PositiveInt = 1
    machines: PositiveInt = 1

    @model_validator(mode="after")
    def _check_batch(self) -> Self:
        if self.batch % self.workers or self.batch < 2 * self.workers:
            raise ValueError(
                f"a batch of {self.batch} cannot be shared by {self.workers} processes. "
                f"Make `batch` a multiple of {self.workers}, and {2 * self.workers} or more"
            )
        return self

    @property
    def workers(self) -> int:
        return self.processes * self.machines

    @property
    def learns_points(self) -> bool:
        return True

    @property
    def kind(self) -> Kind:
        return "points"

    def steps(self, examples: int) -> int:
        """Work is counted in steps and never in seconds, so that a run can be repeated."""
        return max(self.min_steps, self.epochs * self.epoch_steps(examples))

    def epoch_steps(self, examples: int) -> int:
        return max(1, round(examples / self.batch))


class HeatmapRecipe(Recipe):
    frozen: bool  # the encoder is a vision transformer that does not learn
    zoom: float = Field(ge=0, le=10)  # steps of the zoomed-in network, for each of the first one's
    zoom_encoder: str = LIGHT_ENCODER
    other_clinics: bool = False  # views also vary as much as different clinics' films do
    from_starter: bool = False  # its weights start as the starter's

    @model_validator(mode="after")
    def _check_frozen(self) -> Self:
        if self.frozen and not self.pretrained:
            raise ValueError("a frozen encoder must be pretrained. Use another `preset`")
        return self

    @model_validator(mode="after")
    def _check_starter(self) -> Self:
        if self.from_starter and (
            self.frozen or {self.encoder, self.zoom_encoder} != {LIGHT_ENCODER}
        ):
            raise ValueError(
                f"the starter's encoder is {LIGHT_ENCODER}, and is not frozen. "
                "Set `from_starter: false` to use another"
            )
        return self


class MaskRecipe(HeatmapRecipe):
    self_training: Literal[0] = 0

    @property
    def kind(self) -> Kind:
        return "regions"


class UnetRecipe(Recipe):
    encoder: Literal["attention_unet"] = "attention_unet"
    pretrained: Literal[False] = False
    self_training: Literal[0] = 0
    alpha: dict[str, Annotated[float, Field(gt=0, lt=1)]]  # each region's weight on what is missed

    @property
    def kind(self) -> Kind:
        return "regions"


class RegressionRecipe(Recipe):
    fusion: Literal[0, 2, 3, 4]  # the block whose features join the first block's
    orthogonal: bool
    loss: Literal["both", "mse", "ce", "classes"]
    mse_weight: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _check_self_training(self) -> Self:
        if self.self_training:
            raise ValueError(f"the {self.preset} preset has no self-training. Make that 0")
        return self

    @property
    def learns_points(self) -> bool:
        return self.loss in ("both", "mse")


_OURS = {"batch": 4, "learning_rate": FRESH_RATE, "weight_decay": 0.05, "schedule": "cosine"}
_LIGHT = {"encoder": LIGHT_ENCODER, "frozen": False, "size": 320}

# Tuned on a few labels, an encoder learns those films. Frozen, this one carries over to others.
_GENERAL = {"encoder": GENERAL_ENCODER, "frozen": True, "size": 224}

# Li & Zhang 2024. AdamW without decay is their Adam.
_PAPER: dict[str, Any] = {"size": 512, "batch": 16, "epochs": 1000, "min_steps": 1}
_PAPER |= {"learning_rate": 3e-5, "weight_decay": 0.0, "schedule": "constant"}

# Jeong & Sung 2022.
_UNET: dict[str, Any] = _PAPER | {"epochs": 100, "learning_rate": 0.001, "schedule": "plateau"}
_UNET |= {"patience": 15, "alpha": {"heart": 0.7, "t4": 0.2}}

PRESETS: dict[str, tuple[type[Recipe], dict[str, Any]]] = {
    "heatmap": (HeatmapRecipe, _OURS | _LIGHT | {"epochs": 50, "min_steps": 2000, "zoom": 2.0}),
    "few_shot": (HeatmapRecipe, _OURS | _GENERAL | {"epochs": 20, "min_steps": 500, "zoom": 0.8}),
    "rvt": (
        RegressionRecipe,
        _PAPER | {"encoder": "pvt_v2_b2.in1k", "fusion": 2, "orthogonal": True, "loss": "both"},
    ),
    "resnet50": (
        RegressionRecipe,
        _PAPER | {"encoder": "resnet50.a1_in1k", "fusion": 0, "orthogonal": False, "loss": "mse"},
    ),
    "masks": (
        MaskRecipe,
        _OURS | _LIGHT | {"size": 256, "epochs": 50, "min_steps": 3000, "zoom": 0.5},
    ),
    "few_shot_masks": (
        MaskRecipe,
        _OURS | _GENERAL | {"epochs": 20, "min_steps": 400, "zoom": 0.8},
    ),
    "attention_unet": (UnetRecipe, _UNET),
}


# With `from_starter`, these replace a preset's values. The network only has to adjust.
_ADJUSTING = _LIGHT | {"size": 256, "other_clinics": True, "learning_rate": 0.0002, "zoom": 0.0}
FROM_STARTER: dict[str, dict[str, Any]] = {
    "heatmap": _ADJUSTING | {"epochs": 15, "min_steps": 200},
    "few_shot": _ADJUSTING | {"epochs": 8, "min_steps": 20},
    "masks": _ADJUSTING | {"epochs": 15, "min_steps": 200, "zoom": 0.5},
    "few_shot_masks": _ADJUSTING | {"epochs": 8, "min_steps": 20, "zoom": 0.5},
}


def preferring_starter(settings: Any) -> Any:
    """Start from the starter, unless the settings say otherwise or choose a network."""
    if not isinstance(settings, dict) or settings.get("preset") not in tuple(FROM_STARTER):
        return settings
    choices = ("from_starter", "encoder", "zoom_encoder", "pretrained", "frozen")
    if any(settings.get(key) is not None for key in choices):
        return settings
    return settings | {"from_starter": True}


def from_preset(settings: Any) -> Any:
    """Build a recipe from a preset's values, overridden by every setting that is not null."""
    if isinstance(settings, Recipe):
        return settings
    preset = settings.get("preset") if isinstance(settings, dict) else None
    if not isinstance(preset, str) or preset not in PRESETS:
        raise ValueError(f"`preset` must be one of {', '.join(PRESETS)}")
    kind, values = PRESETS[preset]
    known = {key for other, _ in PRESETS.values() for key in other.model_fields}
    given = {key: value for key, value in settings.items() if value is not None or key not in known}
    if foreign := sorted((given.keys() & known) - kind.model_fields.keys()):
        raise ValueError(f"the {preset} preset has no `{foreign[0]}`. Make that null")
    if given.get("from_starter"):
        values = values | FROM_STARTER[preset]
    return kind.model_validate(values | given, strict=True)


AnyRecipe = Annotated[
    MaskRecipe | HeatmapRecipe | RegressionRecipe | UnetRecipe, BeforeValidator(from_preset)
]
