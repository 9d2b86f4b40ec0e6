"""Simulated echocardiography, which VHS predicts about as well as it does in published cohorts."""

from dataclasses import dataclass

import numpy as np

from corvet.synthetic.anatomy import VHS_MEAN, VHS_SD

# Sets the AUC of VHS near 0.85 for LA/Ao >= 1.6 together with LVIDDN >= 1.7.
CORRELATION = 0.74
ALLOMETRIC_EXPONENT = 0.294


@dataclass(frozen=True)
class Echo:
    weight_kg: float
    la_ao: float
    lvidd_cm: float
    lviddn: float

    @property
    def enlarged(self) -> bool:
        return self.la_ao >= 1.6 and self.lviddn >= 1.7


def simulate_echo(vhs: float, *, seed: int) -> Echo:
    """One examination of a dog with this true VHS, rounded as a report would be."""
    # A stream of its own, since a dog may have been drawn from the same seed.
    rng = np.random.default_rng([seed, *b"echo"])
    dilation = rng.normal(CORRELATION * (vhs - VHS_MEAN) / VHS_SD, np.sqrt(1 - CORRELATION**2))
    weight = round(rng.lognormal(np.log(9), 0.5), 1)
    la_ao = 1.54 * rng.lognormal(0.17 * dilation, 0.06)
    size = weight**ALLOMETRIC_EXPONENT
    lvidd = round(1.67 * rng.lognormal(0.12 * dilation, 0.045) * size, 2)
    return Echo(weight, round(la_ao, 2), lvidd, round(lvidd / size, 3))
