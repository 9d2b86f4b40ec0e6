"""Turn the trained models into a release, and evaluate it with their exported weights."""

import shutil
from pathlib import Path
from typing import NamedTuple

from corvet.audit.verdict import Verdict
from corvet.domain.cases import HeldOut
from corvet.errors import CorvetError
from corvet.evaluation.against_echo import Analysis, released_cutoffs
from corvet.evaluation.diagnosis import DIAGNOSIS_FILE, Diagnosis
from corvet.evaluation.results import EVALUATION_FILE, Evaluation
from corvet.evaluation.scoring import Outcome, Outcomes, by_split, evaluate, intervals
from corvet.evaluation.subjects import Subject, subjects
from corvet.inference.calibration import CALIBRATION_FILE, Calibration, confidence_floor
from corvet.inference.card import REGIONS_FOLDER, ModelCard, learnt_images
from corvet.inference.measurer import Measurer
from corvet.inference.model import Model
from corvet.inference.networks import Examination
from corvet.inference.prediction import Prediction
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.stats.cutoffs import Targets
from corvet.study.folder import Study
from corvet.util.parallel import spread


class ReleasedPart(NamedTuple):
    folder: Path
    card: ModelCard
    evaluation: Evaluation
    headline: Outcomes | None


class Release(NamedTuple):
    parts: list[ReleasedPart]
    diagnosis: Diagnosis | None
    subjects: dict[str, list[Subject]]


def release(study: Study, trained: list[Path]) -> Release:
    """Write the released folder, from the trained model of each kind."""
    folders = [study.release, study.release / REGIONS_FOLDER][: len(trained)]
    for source, folder in zip(trained, folders, strict=True):
        shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    model = Model(study.release)
    held = HeldOut.load(study.held_out)
    predictions = _predictions(study, model, held)
    settings = study.params.evaluate
    echoed = subjects(held.echo, predictions, study.protocol)
    diagnosis = None
    if held.echo and study.protocol.endpoints:
        targets = Targets(settings.rule_out_sensitivity, settings.rule_in_specificity)
        analysis = Analysis(echoed, study.protocol, list(model.protocol.indices), targets)
        diagnosis = analysis.run(held.echo, synthetic=model.synthetic or held.synthetic)
        diagnosis.save(study.release / DIAGNOSIS_FILE)
    parts = []
    for folder, part in zip(folders, model.parts, strict=True):
        protocol, kind = part.protocol, part.protocol.main.kind
        outcomes = [Outcome(case, predictions[case.image]) for case in held.cases[kind]]
        splits = by_split(outcomes, protocol)
        error_intervals = intervals(splits, settings.interval_level)
        evaluation = evaluate(
            splits,
            protocol,
            held,
            audit=Verdict.load(study.verdict).kinds[kind],
            interval=error_intervals.get(protocol.main_index),
            synthetic=model.synthetic,
        )
        cutoffs = released_cutoffs(diagnosis, protocol) if diagnosis else {}
        fitted = {"intervals": error_intervals, "cutoffs": cutoffs}
        part.calibration.model_copy(update=fitted).save(folder / CALIBRATION_FILE)
        evaluation.save(folder / EVALUATION_FILE)
        headline = splits.get(evaluation.headline or "")
        parts.append(ReleasedPart(folder, part.card, evaluation, headline))
    return Release(parts, diagnosis, echoed)


def _predictions(study: Study, model: Model, held: HeldOut) -> dict[str, Prediction]:
    if learnt_images(study.release).intersection(images := held.images):
        raise CorvetError("A trained model has learnt from held-out images. Use `corvet run`.")
    for part in model.parts:
        part.calibration = _first_calibration(study, part, held)

    def measure(image: str) -> Prediction:
        return model.measure(decode(study.image(image)).pixels, synthetic=held.synthetic)

    # Validation is measured again, since the floor also decides how hard a film is searched.
    return dict(zip(images, spread(measure, images, "Evaluating"), strict=True))


def _first_calibration(study: Study, part: Measurer, held: HeldOut) -> Calibration:
    def confidence(image: str) -> float:
        return part.measure(Examination(Film(decode(study.image(image)).pixels))).confidence

    images = [case.image for case in held.cases[part.protocol.main.kind] if case.split == "val"]
    floor = confidence_floor(list(spread(confidence, images, "Calibrating")))
    return Calibration(validated=True, min_confidence=floor)
