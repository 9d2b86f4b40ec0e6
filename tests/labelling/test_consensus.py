from corvet.domain.read import Read
from corvet.io.protocols.load import load_protocol
from corvet.labelling.consensus import consensus
from support import named_with


def test_an_older_read_that_arrives_late_does_not_undo_a_rejection():
    same = {"image": "i", "reader": "ana", "shown": "nothing"}
    reads = [
        Read(**same, number=1, time="2024-03-02", rejected="cut_off"),
        Read(**same, number=2, time="2024-03-01", points=named_with(10)),
    ]
    labels = consensus(reads, load_protocol("vhs"))
    assert (labels.points, labels.rejected) == ({}, {"i": "cut_off"})
