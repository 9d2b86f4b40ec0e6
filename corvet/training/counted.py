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

MOST_FILMS = 60  # that the readers' habit is taken from
DOUBT = 2  # films' worth of belief that they put their points on the discs


def add_counting(job: Job, trained: Trained) -> Counting | None:
    """None for regions that have too little in common with the starter's to find the spine by."""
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
    """Some readers mark the middle of a vertebra's end, and some its corner or the disc."""
    assert job.starter
    finder = DiscFinder(open_network(job.starter / DISCS_FILE))

    def offset(example: Example) -> Floats | None:
        ends, below = job.protocol.along_the_spine(example.points)
        count = finder.count(Film(decode(example.image).pixels), ends, below)
        if not count.clear:
            return None
        moves = (ends - count.ends) @ np.linalg.inv(count.axes(below))
        moves[:, 0] -= moves[
            :, 0
        ].round()  # a line that starts at another disc shows the same habit
        return np.asarray(moves)

    found = [one for one in in_parallel(offset, job.examples[:MOST_FILMS]) if one is not None]
    if not found:
        return np.zeros((2, 2))
    return np.asarray(np.median(found, axis=0) * len(found) / (len(found) + DOUBT))


def _line_beside_regions(job: Job, trained: Trained) -> Points | None:
    """The starter's line, carried over by the anchors that both models have."""
    card = starter_card(job)
    assert card.counting
    known = point_names(card.protocol, card.small_regions)
    own = point_names(job.protocol, trained.small_regions)
    shared = [name for name in own if name in known]
    if len(shared) < 3:
        return None
    theirs = np.array(card.template)[[known.index(name) for name in shared]]
    ours = trained.template[[own.index(name) for name in shared]]
    return spaces.apply(spaces.align(theirs, ours), np.array(card.counting.line))
