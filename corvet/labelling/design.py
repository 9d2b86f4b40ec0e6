"""The study design: which images are read twice, which blind, and in what order."""

from datetime import UTC, datetime, timedelta
from itertools import islice

from corvet.domain.manifest import Manifest
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing, Read, moment
from corvet.labelling.prelabels import Prelabels
from corvet.labelling.provenance import handout
from corvet.stats.draws import hash_draw
from corvet.study.params import Params


class Design:
    def __init__(self, manifest: Manifest, prelabels: Prelabels, params: Params) -> None:
        self._manifest, self._prelabels, self._settings = manifest, prelabels, params.review
        lots = {
            i: hash_draw("double", i)
            for i, one in manifest.images.items()
            if one.split != "external"
        }
        self._images = sorted(lots, key=lots.__getitem__)
        count = sum(value < params.review.double_share for value in lots.values())
        # Enough for an audit, unless that would take most of a small study's pre-labels away.
        if params.review.double_share and len(lots) >= 2 * params.gate.min_images:
            count = max(count, params.gate.min_images)
        self.doubled = dict.fromkeys(self._images[:count])
        tested = {
            one.patient: i for i in self._images if (one := manifest.images[i]).split == "test"
        }
        self._for_promotion = [
            *islice(self.doubled, params.gate.min_images),
            *islice(tested.values(), params.promote.min_patients),
        ]
        self._min_labels = params.gate.min_labels

    def urgent(self, read: int) -> list[str]:
        """Once there are reads enough to train on, those that the audit and the test still need."""
        return self._for_promotion if read >= self._min_labels else []

    def order(self, kind: Kind) -> list[str]:
        """The pipeline's order of usefulness, with the test images spread evenly through it."""
        learnable = self._manifest.learnable
        useful = (
            self._prelabels.of(kind).reading_order or self._prelabels.of("points").reading_order
        )
        others = sorted(self._images)
        streams = (
            list(dict.fromkeys(filter(learnable, [*useful, *others]))),
            [image for image in others if not learnable(image)],
        )
        places = {image: n / len(stream) for stream in streams for n, image in enumerate(stream)}
        return sorted(places, key=places.__getitem__)

    def prelabel(self, image: str, kind: Kind) -> Drawing | None:
        blind = image in self.doubled or not self._manifest.learnable(image)
        proposal = None if blind else self._prelabels.of(kind).images.get(image)
        return handout(proposal) if proposal and (proposal.points or proposal.regions) else None

    def is_doubtful(self, image: str, kind: Kind) -> bool:
        return bool(self._prelabels.of(kind).images[image].flags)

    def repeats(self, first: Read) -> bool:
        drawn = hash_draw(f"repeat {first.reader}", first.image) < self._settings.repeat_share
        return drawn and first.shown == "nothing" and bool(first.time)

    def is_due(self, first: Read) -> bool:
        return datetime.now(UTC) - moment(first) >= timedelta(self._settings.repeat_after_days)
