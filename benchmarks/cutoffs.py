"""Bias and coverage of cross-validated rates, on two normal classes whose true rates are known."""

import numpy as np
from scipy.stats import norm

from corvet.stats import cutoffs

GAP = 1.4  # for an AUC of 0.84, near Jeong & Sung's
TARGETS, COHORTS = cutoffs.Targets(0.9, 0.9), 1000


def main() -> None:
    random = np.random.default_rng(10)
    for sizes in ((20, 40), (60, 140), (200, 300)):
        truth, errors, held = np.repeat([True, False], sizes), [], []
        for _ in range(COHORTS):
            scores = random.normal(GAP * truth)
            calls = cutoffs.cross_validated(scores, truth, TARGETS)
            for threshold, called in zip(cutoffs.fit(scores, truth, TARGETS), calls, strict=True):
                table = cutoffs.score(called, scores > threshold, truth)
                for rate, true in (
                    (table.sensitivity, norm.sf(threshold - GAP)),
                    (table.specificity, norm.cdf(threshold)),
                ):
                    errors.append(rate.value - true)
                    held.append(rate.low <= true <= rate.high)
        bias, coverage = (np.reshape(one, (COHORTS, -1, 2)).mean(0) for one in (errors, held))
        for rule, off, share in zip(cutoffs.RULES, bias, coverage, strict=True):
            print(f"{sizes} patients, {rule}: bias {off.round(3)}, coverage {share.round(3)}")


if __name__ == "__main__":
    main()
