"""What training hands to the export."""

from collections.abc import Sequence
from typing import NamedTuple

from corvet.arrays import Floats, Points
from corvet.learn.network import Network
from corvet.measure.card import Zoom

Checked = tuple[Network, Sequence[Floats]]  # with batches on which to check its export


class Trained(NamedTuple):
    networks: dict[str, Checked]  # by file name
    template: Points
    zoom: Zoom | None = None
    small_regions: tuple[str, ...] = ()
    guide_regions: tuple[str, ...] = ()
