"""What a miscount does to a label, given what the disc finder said."""

import pytest

from corvet.domain.read import Read
from corvet.io.protocols.load import load_protocol
from corvet.labelling.consensus import consensus
from support import named_with

VHS = load_protocol("vhs")


def label_of(*reads):
    """Each read is a reader, the vertebrae that their line spans, and maybe more of its fields."""
    made, spans = [], {}
    for number, (reader, vertebrae, *more) in enumerate(reads, 1):
        # The heart is so small that no count puts two readers a whole VHS apart.
        points = named_with(4.2) | {"t9_caudal": (20 + 10 * vertebrae, 1)}
        fields = {"image": "a", "shown": "nothing", "time": None} | dict(*more)
        made.append(Read(number=number, reader=reader, points=points, **fields))
        if vertebrae != 6:
            spans[number] = vertebrae
    return consensus(made, VHS, spans).points["a"]


CONFIRMED, RULING = {"confirmed": True}, {"purpose": "adjudication"}


@pytest.mark.parametrize(
    ("reads", "miscounted"),
    [
        ([("ana", 5)], ["ana"]),
        ([("ana", 5), ("ana", 6)], []),
        ([("ana", 5), ("ana", 7)], ["ana"]),
        ([("ana", 5), ("ana", 5, CONFIRMED)], []),
        ([("ana", 5, CONFIRMED), ("ana", 5)], []),
        ([("ana", 5, CONFIRMED), ("ana", 7)], ["ana"]),
        ([("ana", 5), ("bo", 6)], ["ana"]),
        ([("ana", 5), ("bo", 5)], ["ana", "bo"]),
        ([("ana", 5), ("bo", 5, CONFIRMED)], []),
        ([("ana", 5), ("bo", 6, CONFIRMED)], ["ana"]),
        ([("ana", 5), ("bo", 5, CONFIRMED), ("bo", 6)], ["ana"]),
        ([("ana", 5), ("cy", 5, RULING)], []),
        ([("ana", 6), ("ana", 5, {"purpose": "repeat"})], []),
        ([("ana", 5), ("ana", 5, CONFIRMED | {"purpose": "repeat"})], ["ana"]),
        ([("unnamed", 5), ("ana", 6)], []),
    ],
)
def test_a_miscount_stands_until_it_is_corrected_confirmed_or_settled(reads, miscounted):
    label = label_of(*reads)
    assert [miscount.reader for miscount in label.miscounts] == miscounted
    assert label.disputed == bool(miscounted)


def test_a_blind_read_stays_one_after_its_count_is_corrected():
    assert label_of(("ana", 5), ("ana", 6, {"shown": "prelabel"})).blind_reads == 1


def test_a_read_of_the_first_release_keeps_its_text_and_its_id():
    text = (
        '{"points":{"carina":[1.0,2.0]},"regions":{},"number":1,"image":"a","reader":"ana",'
        '"shown":"nothing","time":null,"shape":null,"purpose":"read","untouched":false,'
        '"rejected":null}'
    )
    read = Read.model_validate_json(text)
    assert (read.model_dump_json(), read.id) == (text, "a89860d1e2b73080df35413c4cb8c472")
    assert read.model_copy(update=CONFIRMED).id != read.id
