"""How a model is trained. Importing this needs no torch."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from corvet.documents import Document


class Recipe(Document):
    encoder: str
    pretrained: bool
    size: int = Field(ge=64, le=2048, multiple_of=32)
    batch: int = Field(ge=2)
    epochs: NonNegativeInt
    min_steps: PositiveInt
    learning_rate: PositiveFloat
    seed: NonNegativeInt
    device: Literal["auto", "cpu", "cuda"]

    def steps(self, examples: int) -> int:
        """Work is counted in steps and never in seconds, so that a run can be repeated."""
        return max(self.min_steps, self.epochs * examples // self.batch)
