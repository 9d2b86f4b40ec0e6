"""What training hands to the export."""

from collections.abc import Sequence
from typing import NamedTuple

from corvet.inference.card import Zoom
from corvet.training.learner import Network
from corvet.util.arrays import Floats, Points

Checked = tuple[Network, Sequence[Floats]]  # with batches on which to check its export


class Trained(NamedTuple):
    networks: dict[str, Checked]  # by file name
    template: Points
    zoom: Zoom | None = None
    small_regions: tuple[str, ...] = ()
    guide_regions: tuple[str, ...] = ()
