"""How long the review app takes to show the next image."""

import shutil

import cv2
import numpy as np
from common import listening
from playwright.sync_api import sync_playwright

from corvet.domain.manifest import Manifest
from corvet.inference.prediction import Prediction
from corvet.labelling.proposals import Prelabels, Proposals
from corvet.study.folder import Study
from corvet.synthetic.dog import LANDMARKS, draw_dog

TIME_NEXT = """async () => {
  const shown = () => document.getElementById("image").textContent;
  const before = shown(), start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: KEY, bubbles: true}));
  while (shown() === before) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def review(study: Study) -> list[float]:
    """Every film has a pre-label, and is served as one of 2,500 x 2,000 pixels at 12 bits."""
    study.reads.unlink()
    (study.private / "store.db").unlink()
    manifest, dog = Manifest.load(study.manifest), draw_dog(0)
    cv2.imwrite(
        large := study.root / "large.png", cv2.resize(dog.pixels, (2500, 2000)) * np.uint16(16)
    )
    sized = {"width": 2500, "height": 2000}
    images = {image: entry.model_copy(update=sized) for image, entry in manifest.images.items()}
    Manifest(images=images).save(study.manifest, indent=None)
    for image in images:
        study.image(image).unlink()
        study.image(image).hardlink_to(large)
    proposal = Prediction(points=dict(zip(LANDMARKS, dog.points.tolist(), strict=True)))
    proposals = Proposals(images=dict.fromkeys(filter(manifest.learnable, images), proposal))
    Prelabels(kinds={"points": proposals}).save(study.prelabels, indent=None)
    with listening("-C", study.root, "review") as (link, _):
        return accept_in_turn(link)


def accept_in_turn(link: str) -> list[float]:
    """Enter accepts a pre-label. A film that is to be read blind is skipped."""
    with sync_playwright() as driver:
        page, times = (
            driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        page.goto(link)
        page.wait_for_selector("#film img")
        while len(times) < 30:
            page.wait_for_timeout(1000)
            drawn = page.inner_text("#badge") == "From a pre-label"
            spent = page.evaluate(TIME_NEXT.replace("KEY", '"Enter"' if drawn else '"s"'))
            times += [spent] * drawn
        return times
