import numpy as np
import pytest

from corvet.synthetic.readers import READERS

VERTEBRA = 50
TRUTH = np.array([(2, 2), (4, 7), (0, 5), (4, 3.4), (0, 0), (6, 0)]) * VERTEBRA


def vhs(points: np.ndarray) -> float:
    long, short, spine = np.linalg.norm(points[1::2] - points[::2], axis=1)
    return float(6 * (long + short) / spine)


def test_blind_readers_differ_as_clinicians_do() -> None:
    assert [reader.name for reader in READERS] == ["simulated-a", "simulated-b"]
    a, b = np.array([[vhs(r.read(TRUTH, seed=seed)) for seed in range(600)] for r in READERS])
    assert (a - b).mean() == pytest.approx(0.1, abs=0.03)
    assert (a - b).std() == pytest.approx(0.25, abs=0.03)
    assert (a + b).mean() / 2 == pytest.approx(vhs(TRUTH), abs=0.03)


def test_a_blind_read_has_square_axes() -> None:
    carina, apex, cranial, caudal = READERS[0].read(TRUTH, seed=1)[:4]
    assert (apex - carina) @ (caudal - cranial) == pytest.approx(0, abs=1e-6)


def test_jitter_is_seeded_and_scales_with_the_dog() -> None:
    reader = READERS[0]
    assert reader.read(3 * TRUTH, seed=1) == pytest.approx(3 * reader.read(TRUTH, seed=1))
    assert not np.allclose(reader.read(TRUTH, seed=1), reader.read(TRUTH, seed=2))


def test_close_prelabels_are_kept_and_others_moved() -> None:
    blind = READERS[0].read(TRUTH, seed=5)
    shown = blind + 0.05 * VERTEBRA
    shown[4] = np.nan
    shown[5, 0] -= VERTEBRA
    read = READERS[0].read(TRUTH, seed=5, shown=shown)
    assert np.array_equal(read[:4], shown[:4])
    assert np.array_equal(read[4:], blind[4:])
