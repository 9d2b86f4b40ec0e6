"""What training hands to the export."""

from typing import NamedTuple

from corvet.arrays import Floats, Points
from corvet.learn.network import Network
from corvet.measure.card import Zoom


class Trained(NamedTuple):
    networks: dict[str, tuple[Network, list[Floats]]]  # by file name, with batches to check it on
    template: Points
    zoom: Zoom | None = None
