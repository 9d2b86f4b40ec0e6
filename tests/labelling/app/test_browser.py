"""The app in Chromium, with its saves taken in by the pipeline."""

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.io import loadmat

from corvet.domain.label import Labels
from corvet.synthetic.dog import draw_dog
from support import (
    LANDMARKS,
    box,
    drawn_film,
    film,
    named_with,
    points_with,
    reads_table,
    recounted,
    set_params,
)

NOTHING_LEFT = "Nothing more"


@pytest.fixture
def visit(browser):
    pages, errors = [], []

    def visit(link):
        pages.append(page := browser.new_page(viewport={"width": 1200, "height": 800}))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(link)
        page.wait_for_selector("#film img")
        return page

    yield visit
    for page in pages:
        page.close()
    assert errors == []


def frame(page):
    """The corner and scale of the picture, from where the browser has really drawn it."""
    drawn = page.locator("#film img").bounding_box()
    width = page.locator("#film img").evaluate("image => image.naturalWidth")
    return np.array([drawn["x"], drawn["y"]]), drawn["width"] / width


def on_screen(page, point):
    corner, scale = frame(page)
    return corner + (np.array(point) + 0.5) * scale


def click(page, point):
    """Returns the film's point under the screen pixel that was clicked."""
    (corner, scale), place = frame(page), on_screen(page, point).round()
    page.mouse.click(*place)
    return (place - corner) / scale - 0.5


def drag(page, start, pixels):
    """Returns how far that is on the film."""
    place = on_screen(page, start).round()
    page.mouse.move(*place)
    page.mouse.down()
    page.mouse.move(*(place + pixels), steps=3)
    page.mouse.up()
    return np.array(pixels) / frame(page)[1]


def finish(page, says=NOTHING_LEFT):
    page.keyboard.press("Enter")
    expect(page.locator("#banner")).to_contain_text(says)


def placed(label):
    return np.array([label.points[name] for name in LANDMARKS])


def test_a_real_dog_is_labelled_from_scratch_at_several_zooms(bench, shared, serve, visit):
    bench.add(shared / "dogheart" / "Images" / "1420.png").run()
    wanted = loadmat(shared / "dogheart" / "Labels" / "1420.mat")["six_points"]
    page, clicked, scales = visit(serve("--reader", "ana")[1]["ana"]), [], set()
    for name, point, wheel in zip(
        LANDMARKS, wanted, (0, -400, -900, 200, -1400, -150), strict=True
    ):
        expect(page.locator("#banner")).to_contain_text(name.replace("_", " "))
        page.keyboard.press("f")
        page.mouse.move(*on_screen(page, point).round())
        page.mouse.wheel(0, wheel)
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        clicked.append(click(page, point))
        scales.add(round(frame(page)[1], 3))
    expect(page.locator("#values")).to_contain_text("VHS")
    expect(page.locator("#marks")).to_contain_text("T4T5T6T7T8T9")
    shown = page.locator("#values").text_content()
    finish(page)
    (label,) = bench.run().labels().values()
    a, b, c, d, *_ = points = placed(label)
    assert (len(scales), label.blind_reads, shown) == (6, 1, f"VHS {label.indices['vhs']:.2f}")
    assert np.delete(points - clicked, 3, axis=0) == pytest.approx(0, abs=0.01)
    assert ((b - a) @ (d - c), np.linalg.norm(d - c)) == pytest.approx(
        (0, np.linalg.norm(clicked[3] - c)), abs=0.3
    )
    assert label.indices["vhs"] == pytest.approx(11.2233, abs=0.1)


def test_prelabels_are_accepted_with_one_key_or_corrected_or_rejected(bench, raw, serve, visit):
    set_params(bench.root, review={"double_share": 0})
    bench.add(*(film(raw / f"{n}.png", n) for n in range(3)), split="train").run()
    page, ids = (
        visit(bench.propose(points=named_with(10)) and serve("--reader", "ana")[1]["ana"]),
        [],
    )

    def next_image():
        if ids:
            expect(page.locator("#image")).not_to_have_text(ids[-1])
        ids.append(page.locator("#image").text_content())

    next_image()
    page.keyboard.press("Enter")
    next_image()
    wanted = points_with(10)
    drag(page, wanted[5], [-60, 0])
    page.keyboard.press("z")
    wanted[1] += drag(page, wanted[1], [0, 37])
    page.keyboard.press("-")
    wanted[4] += drag(page, wanted[4], [15, 9])
    page.keyboard.press("Enter")
    next_image()
    page.keyboard.press("x")
    page.keyboard.press("3")
    expect(page.locator("#banner")).to_contain_text(NOTHING_LEFT)
    labels = Labels.load(bench.run().study.labels)
    assert placed(labels.points[ids[0]]).tolist() == points_with(10).tolist()
    assert placed(labels.points[ids[1]]) == pytest.approx(wanted, abs=0.01)
    assert labels.rejected == {ids[2]: "cut_off"}
    assert [(one.shown, one.untouched) for one in bench.reads()[:2]] == [
        ("prelabel", True),
        ("prelabel", False),
    ]


def test_a_dispute_is_adjudicated_though_the_server_dies_meanwhile(bench, raw, serve, visit):
    reads = [("0.png", "ana", points_with(8)), ("0.png", "<b>bo", points_with(11))]
    bench.add(
        film(raw / "0.png", 0), film(raw / "1.png", 1), reads_table(raw / "r.csv", reads)
    ).run()
    process, links = serve("--adjudicator", "cy")
    page = visit(links["cy"])
    page.get_by_text("Adjudicate").click()
    expect(page.locator("#others")).to_contain_text("VHS 11.00")
    assert "ana" not in page.locator("aside").text_content()
    page.keyboard.press(page.locator("#others li", has_text="VHS 11.00").text_content()[5])
    wanted = points_with(11)
    wanted[1] += drag(page, wanted[1], [0, -20])
    process.kill()
    process.wait()
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("Your drawing is still here")
    serve("--adjudicator", "cy", port=links["cy"].split(":")[2].split("/")[0])
    finish(page, "No dispute")
    (label,) = bench.run().labels().values()
    assert (label.disputed, label.adjudicated) == (False, True)
    assert placed(label) == pytest.approx(wanted, abs=0.01)


def test_a_miscount_is_warned_of_and_the_reader_corrects_it(bench, raw, serve, visit):
    bench.add(drawn_film(raw / "rex.png", dog := draw_dog(3))).run()
    page, short = visit(serve("--reader", "ana")[1]["ana"]), recounted(dog, 0, -1)
    with page.expect_response("**/count-ahead/*") as ahead:
        clicked = [click(page, point) for point in short]
    assert (ahead.value.status, ahead.value.json()) == (200, None)
    page.mouse.move(0, 0)
    marks = page.locator("#marks").inner_html()
    for _ in range(2):  # a second Enter does not get past it
        finish(page, "seems to span 5 vertebrae, not 6")
    expect(page.locator("#warning")).to_contain_text("Count them again")
    assert page.locator("#marks").inner_html() == marks
    moved = drag(page, clicked[5], ((dog.points[5] - short[5]) * frame(page)[1]).round())
    finish(page)
    expect(page.locator("#warning")).to_be_hidden()
    expect(page.locator("#who")).to_contain_text("1 saved")
    (label,), (first, _) = bench.run().labels().values(), bench.reads()
    assert (label.disputed, first.shown) == (False, "nothing")
    assert placed(first)[5] == pytest.approx(clicked[5], abs=0.01)
    assert placed(label)[5] == pytest.approx(clicked[5] + moved, abs=0.01)


@pytest.mark.parametrize("name", ["<b>ana", "cy"])
def test_a_tables_miscount_is_confirmed_in_the_app(bench, raw, serve, visit, name):
    long = recounted(dog := draw_dog(3), 0, 1)
    reads = reads_table(raw / "r.csv", [("rex.png", "<b>ana", long)])
    bench.add(drawn_film(raw / "rex.png", dog), film(raw / "0.png", 0), reads).run()
    page = visit(serve("--reader", "<b>ana", "--adjudicator", "cy", people=2)[1][name])
    if name == "cy":
        page.get_by_text("Adjudicate").click()
        expect(page.locator("#others")).to_contain_text("Its line seems to span 7 vertebrae")
        page.keyboard.press("1")
        finish(page, "seems to span 7")
        page.get_by_text("My count is right").click()
    else:
        expect(page.locator("#warning")).to_contain_text("seems to span 7")
        page.keyboard.press("c")
    expect(page.locator("#warning")).to_be_hidden()
    (label,) = bench.run().labels().values()
    assert (label.disputed, label.adjudicated) == (False, name == "cy")
    assert placed(label) == pytest.approx(long, abs=0.01)


def test_outlines_are_drawn_and_edited(bench, raw, serve, visit):
    bench.add(film(raw / "0.png", 0)).run()
    page, drawn = visit(serve("--reader", "ana")[1]["ana"]), {}
    page.keyboard.press("k")
    for name, corners in {"heart": box([70, 60], 50, 50), "t4": box([50, 14], 16, 10)}.items():
        expect(page.locator("#parts .current")).to_have_text(name)
        drawn[name] = np.array([click(page, corner) for corner in corners])
        page.keyboard.press("Enter")
    drawn["heart"] = np.insert(drawn["heart"], 1, click(page, [70, 35]), axis=0)
    drawn["heart"][1] += drag(page, drawn["heart"][1], [0, -30])
    page.keyboard.down("Shift")
    drawn["t4"] += drag(page, drawn["t4"][0], [40, 0])
    page.keyboard.up("Shift")
    expect(page.locator("#values")).to_contain_text("aHVI3")
    finish(page)
    (label,) = Labels.load(bench.run().study.labels).regions.values()
    for name, outline in drawn.items():
        assert np.array(label.regions[name]) == pytest.approx(outline, abs=0.01)


@pytest.mark.parametrize(
    ("protocol", "count", "index"), [("ceph", 19, "Facial"), ("vlas", 7, "VLAS")]
)
def test_the_app_follows_the_protocol(bench, raw, serve, visit, protocol, count, index):
    params = bench.study.params_file
    params.write_text(params.read_text().replace("protocol: vhs", f"protocol: {protocol}"))
    bench.add(film(raw / "0.png", 0)).run()
    page = visit(serve("--reader", "ana")[1]["ana"])
    for point in np.array(list(bench.study.protocol.sketch.values())) * 0.7 + [30, 12]:
        click(page, point)
    expect(page.locator("#values")).to_contain_text(index)
    finish(page)
    assert [len(label.points) for label in bench.run().labels().values()] == [count]
