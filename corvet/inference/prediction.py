"""What a model says of one film."""

from corvet.domain.protocol import Protocol
from corvet.domain.read import Drawing
from corvet.inference.flags import FLAGS


class Prediction(Drawing):
    """With any flag there are no indices, and what is drawn is a best guess for a reviewer."""

    indices: dict[str, float] = {}
    buchanan: dict[str, float] = {}  # each index with its lengths counted along the spine
    discs: list[tuple[float, float]] = []  # from the front of the first counted vertebra
    measurements: dict[str, float] = {}  # of the regions, in pixels
    flags: list[str] = []
    region_flags: list[str] = []  # why the regions gave no number, where the landmarks gave one
    withheld: dict[str, list[str]] = {}  # and why another index of the landmarks gave none
    intervals: dict[str, tuple[float, float]] = {}
    cutoffs_reached: dict[str, dict[str, bool]] = {}
    classes: dict[str, float] = {}  # probabilities, from a model trained on classes alone
    confidence: float = 0.0
    synthetic: bool = False
    notice: str = ""  # what the starter says of itself

    @property
    def reason(self) -> str:
        """Why a number is missing, or empty."""
        return "; ".join(FLAGS[flag] for flag in self.flags or self.region_flags)

    def within(self, protocol: Protocol) -> Prediction:
        """Drop what this protocol lacks, since the starter draws more than most ask for."""
        kept = {"points": protocol.landmarks, "regions": protocol.regions}
        names = kept | dict.fromkeys(("indices", "buchanan", "withheld"), protocol.indices)
        update = {
            key: {name: value for name, value in getattr(self, key).items() if name in wanted}
            for key, wanted in names.items()
        }
        return self.model_copy(update=update)

    def joined(self, outlined: Prediction) -> Prediction:
        """Add the region model's prediction. A film that the landmarks refuse gets no number."""
        update: dict[str, object] = {"regions": outlined.regions}
        if not self.flags:
            numbers = ("indices", "measurements", "intervals", "cutoffs_reached")
            update |= {key: getattr(self, key) | getattr(outlined, key) for key in numbers}
            update["region_flags"] = outlined.flags
        return self.model_copy(update=update | {"synthetic": self.synthetic or outlined.synthetic})
