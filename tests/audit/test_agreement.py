"""Faults are planted among simulated readers, and the audit must name those and no others."""

import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from corvet.audit.agreement import audit
from corvet.domain.read import Read, named
from corvet.io.protocols.load import load_protocol
from corvet.stats.agreement import agreement
from corvet.stats.icc import intraclass, one_way
from corvet.synthetic.readers import SimulatedReader
from support import corvet, points_with, reads_table, table

VHS = load_protocol("vhs").only("points")
DOGS = [points_with(vhs) for vhs in np.random.default_rng(0).uniform(7.5, 12, 40)]


def reads(name, *, bias=0.0, change=lambda n, points: points, **stated):
    reader, stated = (
        SimulatedReader(name, apex_bias=bias),
        {"shown": "nothing", "time": None} | stated,
    )
    placed = [change(n, reader.read(truth, seed=n)) for n, truth in enumerate(DOGS)]
    return [
        Read(image=f"i{n}", reader=name, points=named(p, VHS), **stated)
        for n, p in enumerate(placed)
    ]


def audited(*each):
    every = [read for own in each for read in own]
    numbered = [read.model_copy(update={"number": n}) for n, read in enumerate(every, 1)]
    return audit(numbered, VHS, round_starts=[], excluded={})


def shifted(landmark, by):
    return lambda n, points: points + np.outer(np.arange(6) == landmark, by(n))


@pytest.mark.parametrize(
    ("planted", "wanted"),
    [
        ({}, []),
        ({"bias": -0.6}, [("cy", "bias")]),
        ({"change": shifted(5, lambda n: [-10 * (n == 7), 0])}, [("cy", "miscount")]),
        ({"change": shifted(1, lambda n: [0, (n - 20) / 4])}, [("cy", "drift")]),
        ({"shown": "prelabel", "untouched": True}, [("cy", "untouched")]),
    ],
)
def test_the_planted_reader_alone_is_named(planted, wanted):
    found = audited(reads("ana"), reads("bo"), reads("cy", **planted))
    assert [(one.reader, one.kind) for one in found.findings] == wanted
    for finding in (one for one in found.findings if one.kind == "miscount"):
        assert ("t9_caudal about a vertebra short" in finding.text, finding.images) == (
            True,
            ["i7"],
        )
        assert found.worst[0].image == "i7"
    assert found.readers[2].bias.value == pytest.approx(planted.get("bias", 0), abs=0.12)


def test_of_two_readers_neither_is_blamed_alone():
    (finding,) = audited(reads("ana"), reads("bo", bias=0.5)).findings
    assert ("higher than ana" in finding.text, "not known which" in finding.text) == (True, True)


def test_kappa_and_distances_match_plain_arithmetic():
    ana, bo = reads("ana"), reads("bo", change=shifted(1, lambda n: [0, 3]))
    found = audited(ana, bo)
    classes = [
        np.digitize([one.indices(VHS)["vhs"] for one in own], [8.2, 10]) for own in (ana, bo)
    ]
    assert found.kappas[0].kappa == pytest.approx(cohen_kappa_score(*classes, weights="linear"))
    gaps = [np.subtract(a.points["apex"], b.points["apex"]) for a, b in zip(ana, bo, strict=True)]
    assert found.landmarks[1].pixels == pytest.approx(np.linalg.norm(gaps, axis=1).mean())


def test_the_pooled_icc_is_pingouins_on_a_full_block_and_covers_on_a_ragged_one():
    random, held = np.random.default_rng(0), []
    block = random.normal(0, 2, (30, 1)) + random.normal(size=(30, 3))
    assert dict(one_way(block)) == pytest.approx(dict(intraclass(block)["ICC(1,1)"]))
    for _ in range(400):
        icc = one_way([random.normal(random.normal(0, 2), size=2 + n % 3) for n in range(30)])
        held.append(icc.low <= 0.8 <= icc.high)
    assert np.mean(held) == pytest.approx(0.95, abs=0.03)


def test_readers_who_take_turns_are_all_counted():
    turns = {
        name: {f"i{n}": n + k / 10 for n in range(30) if n % 3 != k} for k, name in enumerate("abc")
    }
    found = agreement(turns)
    assert (found.n, found.pooled.n) == (10, 30)


def test_loose_files_give_a_page_on_which_names_stay_text(tmp_path):
    rows = [
        (r.image, r.reader, list(r.points.values())) for r in reads("<i>$a^") + reads("bo", bias=1)
    ]
    repeats = [(f"i{n}", "bo", 2, 9 + n) for n in range(4)]
    files = (
        reads_table(tmp_path / "a.csv", rows),
        table(tmp_path / "b.csv", ["image", "reader", "session", "vhs"], repeats),
    )
    found = json.loads(
        corvet(tmp_path, "agreement", *files, "--json", "--html", tmp_path / "a.html").stdout
    )
    page = (tmp_path / "a.html").read_text()
    assert ("<i>" in page, page.count("data:image/jpeg"), "://" in page) == (
        False,
        6,
        False,
    )
    assert found["kinds"]["points"]["within"][0]["n"] == 4
