"""The check of a drawn read, on drawn dogs and on every real read."""

import csv
from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest
from scipy.io import loadmat

from corvet.domain.read import Drawing, in_order, named, named_outlines
from corvet.io.annotations.detect import read_annotations
from corvet.io.annotations.plausibility import Finding, examined
from corvet.io.images import spaces
from corvet.io.protocols.load import load_protocol
from support import box, ellipse

VHS, VLAS, CEPH, CTR = map(load_protocol, ("vhs", "vlas", "ceph", "ctr"))
DOG = in_order(VHS.sketch, VHS) * 5.0


def of_points(points, protocol=VHS):
    return examined(Drawing(points=named(points, protocol)), protocol)


def of_regions(protocol=VHS, **outlines):
    return examined(Drawing(regions=named_outlines(outlines)), protocol)


def marks(*tables):
    reads = defaultdict(lambda: defaultdict(list))
    for table in tables:
        for row in csv.DictReader(table.read_text().splitlines()):
            reads[row["image"], row["reader"]][row["landmark"]].append((row["x"], row["y"]))
    return [{name: np.array(xy, float) for name, xy in read.items()} for read in reads.values()]


def placed(reads, protocol):
    whole = [read for read in reads if read.keys() >= protocol.landmarks.keys()]
    return [np.concatenate([read[name] for name in protocol.landmarks]) for read in whole]


@pytest.fixture(scope="module")
def dogs(shared):
    reads = marks(shared / "canine" / "points.csv", shared / "figures" / "points.csv")
    experts = [loadmat(path)["six_points"] for path in (shared / "dogheart" / "Labels").iterdir()]
    return [*placed(reads, VHS), *experts]


def test_every_wrong_naming_is_refused():
    for order in permutations(range(6)):
        only_backwards = {*order[:2]} == {0, 1} and {*order[2:4]} == {2, 3}
        assert bool(of_points(DOG[list(order)]).fault) != only_backwards, order


def test_a_line_drawn_backwards_is_kept_unless_it_changes_an_index():
    assert of_points(DOG[[0, 1, 3, 2, 4, 5]]) == Finding()
    assert "carina and apex seem to be swapped" in of_points(DOG[[1, 0, 2, 3, 4, 5]]).doubt
    swapped = in_order(VLAS.sketch, VLAS)[[1, 0, 2, 3, 4, 5, 6]]
    assert "carina and apex seem to be under the wrong names" in of_points(swapped, VLAS).fault


def test_an_implausible_index_is_refused():
    points = DOG.copy()
    points[5] /= 10
    assert "VHS of 97.51 is outside the plausible 5 to 20" in of_points(points).fault


def test_swapped_regions_are_named():
    heart, t4 = ellipse([70, 60], [25, 30]), box([50, 14], 15, 9)
    assert of_regions(heart=heart, t4=t4) == Finding()
    assert "heart and t4 seem to be swapped" in of_regions(heart=t4, t4=heart).fault
    assert "Check each region" in of_regions(heart=heart, t4=heart).fault


def test_a_swap_of_regions_that_leaves_the_index_plausible():
    heart = ellipse([300, 285], [110, 80])
    left, right = ellipse([375, 222], [75, 150]), ellipse([148, 222], [80, 150])
    assert of_regions(CTR, heart=heart, left_lung=left, right_lung=right) == Finding()
    assert "swapped" in of_regions(CTR, heart=left, left_lung=heart, right_lung=right).fault
    assert "no index" in of_regions(CTR, heart=heart, left_lung=right, right_lung=left).doubt


def test_real_dogs_pass_however_they_lie_and_when_miscounted(dogs):
    for number, points in enumerate(dogs):
        lying = spaces.ORIENTATIONS[number % 8] @ spaces.turn(number)
        assert of_points(points @ lying) == Finding()
        assert not of_points(points[[1, 0, 3, 2, 5, 4]]).fault
        for vertebrae in (5, 7):
            miscounted = points.copy()
            miscounted[5] = points[4] + (points[5] - points[4]) * vertebrae / 6
            assert not of_points(miscounted).fault


def test_real_dogs_under_the_wrong_names_never_pass_in_silence(dogs):
    hardest = [[0, 5, 3, 4, 1, 2], [2, 3, 0, 1, 4, 5], [3, 4, 0, 2, 1, 5]]
    assert all(any(of_points(points[order])) for points in dogs for order in hardest)


def test_the_other_real_reads_pass(shared):
    canine = shared / "canine"
    for points in placed(marks(canine / "points.csv", canine / "more_points.csv"), VLAS)[::4]:
        assert not of_points(points, VLAS).fault
    assert not any(of_regions(**read).fault for read in marks(canine / "outlines.csv"))
    for table in shared.glob("ceph/*/points.csv"):
        assert not any(any(of_points(points, CEPH)) for points in placed(marks(table), CEPH))


def test_a_published_chest_whose_heart_and_left_lung_are_swapped_gets_a_note(shared):
    outlines = {}
    for path in shared.glob("chest/train/masks/*/c079.*"):
        (part,) = read_annotations(path, CTR, path.as_posix()).annotations
        outlines[part.region] = part.points
    assert "heart and left_lung seem to be swapped" in of_regions(CTR, **outlines).doubt
