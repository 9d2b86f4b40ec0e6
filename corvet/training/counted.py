"""Give a model the starter's disc finder, and learn where its readers put the counted line."""

import shutil

import numpy as np

from corvet.inference.card import DISCS_FILE, Counting, point_names
from corvet.inference.counting import DiscFinder
from corvet.inference.runtime import open_network
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.training.fine_tuning import starter_card
from corvet.training.job import Example, Job
from corvet.training.trained import Trained
from corvet.util.arrays import Floats, Points
from corvet.util.parallel import in_parallel

MOST_FILMS = 60  # from which the readers' offsets are estimated
DOUBT = 2  # the prior that readers put their points on the discs weighs as much as this many films


def add_counting(job: Job, trained: Trained) -> Counting | None:
    """Copy the disc finder in. Return None if the regions are too unlike the starter's for it."""
    assert job.starter
    if job.protocol.landmarks:
        line, _ = job.protocol.along_the_spine(trained.template)
        counting = Counting(line=line.round(3).tolist(), offsets=_offsets(job).round(4).tolist())
    elif (carried := _line_beside_regions(job, trained)) is not None:
        counting = Counting(line=carried.round(3).tolist())
    else:
        return None
    shutil.copyfile(job.starter / DISCS_FILE, job.folder / DISCS_FILE)
    return counting


def _offsets(job: Job) -> Floats:
    """Estimate how far from the end discs the readers put the counted line's ends.

    Some mark the middle of a vertebra's end, and some its corner or the disc.
    """
    assert job.starter
    finder = DiscFinder(open_network(job.starter / DISCS_FILE))

    def offset(example: Example) -> Floats | None:
        ends, below = job.protocol.along_the_spine(example.points)
        count = finder.count(Film(decode(example.image).pixels), ends, below)
        if not count.clear:
            return None
        moves = (ends - count.ends) @ np.linalg.inv(count.axes(below))
        # A line that starts at another disc has the same offset from that disc.
        moves[:, 0] -= moves[:, 0].round()
        return np.asarray(moves)

    by_film = in_parallel(offset, job.examples[:MOST_FILMS])
    offsets = [moves for moves in by_film if moves is not None]
    if not offsets:
        return np.zeros((2, 2))
    return np.asarray(np.median(offsets, axis=0) * len(offsets) / (len(offsets) + DOUBT))


def _line_beside_regions(job: Job, trained: Trained) -> Points | None:
    """Carry the starter's counted line over, by the anchors that both models have."""
    card = starter_card(job)
    assert card.counting
    their_names = point_names(card.protocol, card.small_regions)
    our_names = point_names(job.protocol, trained.small_regions)
    shared = [name for name in our_names if name in their_names]
    if len(shared) < 3:
        return None
    theirs = np.array(card.template)[[their_names.index(name) for name in shared]]
    ours = trained.template[[our_names.index(name) for name in shared]]
    return spaces.apply(spaces.align(theirs, ours), np.array(card.counting.line))
