from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corvet.domain.cohort import Cohort
from corvet.domain.label import Label, Labels
from corvet.domain.manifest import Manifest
from corvet.domain.radiograph import Radiograph
from corvet.domain.splits import Splits
from corvet.domain.validation import extend_splits
from corvet.io.protocols.load import load_protocol
from corvet.stats.draws import draw_validation

VHS = load_protocol("vhs")


def study_of(rows):
    """`rows` holds (patient, split at ingestion, VHS)."""
    entries, labels = {}, {}
    for n, (patient, split, vhs) in enumerate(rows):
        entry = Radiograph(
            id=f"i{n}", width=9, height=9, synthetic=False, split=split, patient=f"p{patient}"
        )
        entries[f"i{n}"] = entry
        labels[f"i{n}"] = Label(points={}, indices={"vhs": vhs}, readers=["a"], disputed=False)
    return Manifest(images=entries), Labels(points=labels)


def divide(rows, earlier=None):
    return extend_splits(Cohort(*study_of(rows), earlier or Splits()), VHS, share=0.125)


def test_validation_takes_an_eighth_of_each_class():
    values = [7] * 16 + [9] * 80 + [11] * 64
    splits = divide([(n, "train", vhs) for n, vhs in enumerate(values)])
    drawn = Counter(values[int(i[1:])] for i, split in splits.images.items() if split == "val")
    assert drawn == {7: 2, 9: 10, 11: 8}


def test_none_are_drawn_where_validation_is_given():
    splits = divide([(n, "train", 9) for n in range(40)] + [(99, "val", 9)])
    assert set(splits.images.values()) == {"train"}


@given(st.integers(0, 2**32), st.lists(st.integers(1, 40), min_size=2, max_size=5))
def test_growth_moves_nobody_and_parts_no_patient(seed, arrivals):
    random, rows, splits = np.random.default_rng(seed), [], Splits()
    for count in arrivals:
        patients = random.integers(0, 80, count)
        rows += [(p, "train" if p % 5 else "test", random.uniform(7, 12)) for p in patients]
        earlier, splits = splits, divide(rows, splits)
        assert earlier.images.items() <= splits.images.items()
    manifest, labels = study_of(rows)
    placed = {(entry.patient, splits.of(entry)) for entry in manifest.images.values()}
    assert len(placed) == len(Cohort(manifest).patients)
    assert all(
        rows[int(image[1:])][0] % 5 for image in Cohort(manifest, labels).learnable("points")
    )


def test_a_patient_later_found_in_two_splits_leaves_evaluation():
    rows = [(0, "test", 9), (1, "test", 9), (2, "val", 9), (3, "train", 9), (4, "train", 9)]
    splits = divide(rows)
    rows[0], rows[2] = (3, "test", 9), (4, "val", 9)
    held = Cohort(*study_of(rows), divide(rows, splits)).held_out(["points"])
    assert ([case.image for case in held.cases["points"]], held.linked) == (["i1"], 2)


def test_validation_takes_those_who_were_read_blind_first():
    strata, blind = {f"p{n}": n % 3 for n in range(40)}, {"p0", "p3", "p6", "p9", "p10", "p11"}
    assert draw_validation(strata, {}, share=0.1, preferred=blind) < blind
    more = draw_validation(strata, {}, share=0.25, preferred=blind)
    assert (more > blind, len(more)) == (True, 10)
