"""Turn the trained model into a released one, by way of its own exported weights."""

import shutil

from corvet.errors import CorvetError
from corvet.evaluation.results import EVALUATION_FILE, Evaluation
from corvet.evaluation.scoring import Cohort, Outcome, cohorts, evaluate
from corvet.images.decode import decode
from corvet.labels.gate import Verdict
from corvet.measure.calibration import CALIBRATION_FILE, Calibration, confidence_floor
from corvet.measure.card import ModelCard
from corvet.measure.model import Model
from corvet.parallel import spread
from corvet.study.cases import Case, HeldOut
from corvet.study.folder import Study


def release(study: Study) -> tuple[ModelCard, Evaluation, Cohort | None]:
    """Write the released folder. Also returns the headline cohort, for the report."""
    model, held = Model(study.trained_model), HeldOut.load(study.held_out)
    training = model.card.training
    if {case.image for case in held.cases} & {*training.images, *training.unread}:
        raise CorvetError("The trained model has learnt from held-out images. Use `corvet run`.")

    def outcome(case: Case) -> Outcome:
        pixels = decode(study.image(case.image)).pixels
        return Outcome(case, model.measure(pixels, synthetic=held.synthetic))

    validation = [case for case in held.cases if case.split == "val"]
    confidences = [one.prediction.confidence for one in spread(outcome, validation, "Calibrating")]
    model.calibration = Calibration(validated=True, min_confidence=confidence_floor(confidences))
    # Validation is measured again, since the floor also decides how hard a film is searched.
    found = cohorts(list(spread(outcome, held.cases, "Evaluating")), model.protocol)
    evaluation = evaluate(
        found,
        model.protocol,
        held,
        audit=Verdict.load(study.verdict),
        level=study.params.evaluate.interval_level,
        synthetic=model.card.synthetic,
    )
    shutil.copytree(
        study.trained_model, study.release, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    intervals = {evaluation.index: evaluation.interval} if evaluation.interval else {}
    calibration = model.calibration.model_copy(update={"intervals": intervals})
    calibration.save(study.release / CALIBRATION_FILE)
    evaluation.save(study.release / EVALUATION_FILE)
    return model.card, evaluation, found.get(evaluation.headline or "")
