"""Li & Zhang's figures. They cover every image, so a refused one is scored on its best guess."""

import numpy as np
from sklearn import metrics

from corvet.domain.protocol import Classes, Protocol
from corvet.evaluation.results import Benchmark, ClassFigures
from corvet.inference.guess import best_guess
from corvet.inference.prediction import Prediction
from corvet.util.arrays import Floats


def benchmark(predictions: list[Prediction], readers: Floats, protocol: Protocol) -> Benchmark:
    guesses = np.array([best_guess(answer, protocol) for answer in predictions])
    figures = Benchmark()
    if predictions[0].points:
        figures = Benchmark(
            mse=metrics.mean_squared_error(readers, guesses),
            mae=metrics.mean_absolute_error(readers, guesses),
            mape=metrics.mean_absolute_percentage_error(readers, guesses),
        )
    if not (classes := protocol.main.classes):
        return figures
    truth, called = classes.number(readers), classes.number(guesses)
    scores: Floats
    if predictions[0].classes:
        scores = np.array(
            [[answer.classes[name] for answer in predictions] for name in classes.names]
        )
    else:
        scores = _depth_in_each(guesses, classes)
    by_class = {
        name: _against_the_rest(truth == n, called == n, scores[n])
        for n, name in enumerate(classes.names)
    }
    accuracy = float(np.mean(truth == called))
    return figures.model_copy(update={"accuracy": accuracy, "classes": by_class})


def _depth_in_each(values: Floats, classes: Classes) -> Floats:
    """Measure how far inside each class's band each value lies. Outside it, that is negative."""
    edges = np.array([-np.inf, *(edge.value for edge in classes.boundaries), np.inf])[:, None]
    return np.asarray(np.minimum(values - edges[:-1], edges[1:] - values))


def _against_the_rest(truth: np.ndarray, called: np.ndarray, scores: Floats) -> ClassFigures:
    def share(hits: np.ndarray) -> float | None:
        return float(hits.mean()) if len(hits) else None

    return ClassFigures(
        auc=metrics.roc_auc_score(truth, scores) if truth.any() and not truth.all() else None,
        precision=share(truth[called]),
        sensitivity=share(called[truth]),
        specificity=share(~called[~truth]),
    )
