import numpy as np
import pytest

from corvet.synthetic.echo import simulate_echo


def test_vhs_predicts_the_echo_endpoint() -> None:
    vhs = np.random.default_rng(0).normal(10.2, 1.1, 2000)
    echoes = [simulate_echo(value, seed=seed) for seed, value in enumerate(vhs)]
    enlarged = np.array([echo.la_ao >= 1.6 and echo.lviddn >= 1.7 for echo in echoes])
    assert 0.25 < enlarged.mean() < 0.45
    assert (vhs[enlarged, None] > vhs[~enlarged]).mean() == pytest.approx(0.85, abs=0.025)


@pytest.mark.parametrize("seed", range(3))
def test_lviddn_follows_from_the_reported_values(seed: int) -> None:
    echo = simulate_echo(10.5, seed=seed)
    assert echo.lviddn == pytest.approx(echo.lvidd_cm / echo.weight_kg**0.294, abs=0.0005)
    assert echo == simulate_echo(10.5, seed=seed)
