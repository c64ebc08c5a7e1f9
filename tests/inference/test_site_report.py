import csv
import io
import itertools
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from panosite.core.dataset import Instance, Picture
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.sphere import Pose
from panosite.inference.report.write import write_report

CLASSES = ("column", "door", "staircase")
NASTY = '=1+1</script><img src=x onerror=alert(1)>"é'
RED, GREEN, BLUE, GREY = (220, 30, 30), (30, 220, 30), (30, 30, 220), (120, 120, 120)


def box(left, width=20, height=40):
    """At one pixel a degree, centred on the horizon. Column 180 is straight ahead."""
    return Mask.of_window(np.ones((height, width)), 90 - height // 2, left, 180, 360)


def save(folder, picture):
    """Red ahead, green to the right, blue behind and grey to the left."""
    quarters = np.array([BLUE, GREY, GREY, RED, RED, GREEN, GREEN, BLUE], np.uint8)
    write_image(folder / picture.file_name, np.tile(quarters.repeat(45, axis=0), (180, 1, 1)))
    return picture


def rows(folder):
    with (folder / "inventory.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    door, column = {"position": [3.0, 1.0, 1.1]}, {"position": [0.0, -4.0, 1.5]}
    frames = [
        [Instance("door", box(250), 1, 0.6, door), Instance("column", box(350), 2, 0.8, column)],
        [
            Instance("door", box(260), 1, 0.9, door),
            Instance("door", box(20), None, 0.4, {"unconfirmed": True}),
        ],
        [Instance("column", box(355, 10), 2, 0.5, column), Instance("column", box(100), 3, 0.7)],
    ]
    pictures = (
        Picture(f"images/{k}.png", 360, 180, "equirectangular", tuple(found), "walk", k * 2.0, None, pose)
        for k, found in enumerate(frames)
        for pose in [Pose.of((0, k, 1.7), np.eye(3))]
    )
    counts = write_report(folder, CLASSES, (save(folder, p) for p in pictures), "walk.mp4", ["Mind the gap."])
    assert counts == {"column": 2, "door": 1, "staircase": 0}
    return folder


def show(page, folder):
    page.goto((folder / "index.html").as_uri())
    page.wait_for_selector("#caption:has-text('1 of')")


def colour_ahead(page):
    """The viewer's colour a little above its middle, clear of any label."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    shot = Image.open(io.BytesIO(page.locator("#viewer").screenshot())).convert("RGB")
    return shot.getpixel((shot.width // 2, shot.height // 2 - 30))


def test_the_inventory_has_a_row_for_each_object(site):
    assert (site / "inventory.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "object,class,confidence,first_time,last_time,sightings,best_frame,bearing,x,y,z,leg,sequence,track_id",
        "1,door,0.750,0.0,2.0,2,images/1.png,90.0,3.00,1.00,1.10,1,walk,1",
        "2,column,0.650,0.0,4.0,2,images/0.png,-180.0,0.00,-4.00,1.50,1,walk,2",
        "3,column,0.700,4.0,4.0,1,images/2.png,-70.0,,,,,walk,3",
    ]


def test_the_page_has_counts_plan_timeline_and_crops(site, browser_page):
    show(browser_page, site)
    assert browser_page.locator(".tile strong").all_inner_texts() == ["2", "1", "0"]
    assert browser_page.inner_text(".notice") == "Mind the gap."
    door, column, start = (
        browser_page.locator(selector).first.bounding_box()
        for selector in ('.mark[data-object="1"]', '.mark[data-object="2"]', ".stop")
    )
    assert door["x"] > start["x"] + 50
    assert column["y"] > start["y"] + 50
    assert browser_page.locator('.lane [data-object="2"] i:not(.away)').count() == 2
    assert "70° to the left, no position" in browser_page.inner_text('#objects [data-object="3"]')
    crop = Image.open(io.BytesIO(browser_page.locator('#objects [data-object="1"] img').screenshot()))
    assert crop.convert("RGB").getpixel((10, 60)) == pytest.approx(np.multiply(GREEN, 2 / 3), abs=10)
    browser_page.click('.tile[data-class="door"]')
    assert browser_page.locator("#objects figure:visible").count() == 1


def test_dragging_turns_the_view_and_a_click_picks_the_mask(site, browser_page):
    show(browser_page, site)
    assert colour_ahead(browser_page) == pytest.approx(RED, abs=3)
    area = browser_page.locator("#viewer").bounding_box()
    x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
    quarter = browser_page.evaluate("viewer.focal") * math.pi / 2
    for _ in range(2):
        browser_page.mouse.move(x + quarter / 2, y)
        browser_page.mouse.down()
        browser_page.mouse.move(x - quarter / 2, y, steps=2)
        browser_page.mouse.up()
    assert colour_ahead(browser_page)[0] > BLUE[0] + 20  # The column's red tint, across the panorama's edge
    browser_page.mouse.click(x + 20, y)
    assert browser_page.get_attribute("#objects .chosen", "data-object") == "2"
    with browser_page.expect_event("requestfinished"):
        browser_page.click("#forward")
    browser_page.wait_for_selector("#caption:has-text('2 of')")
    assert colour_ahead(browser_page) == pytest.approx(BLUE, abs=3)


def test_on_a_phone_two_fingers_zoom_and_the_times_do_not_collide(site, browser_page):
    browser_page.set_viewport_size({"width": 360, "height": 800})
    show(browser_page, site)
    assert browser_page.evaluate("document.documentElement.scrollWidth") == 360
    times = [label.bounding_box() for label in browser_page.locator(".axis span:visible").all()]
    assert len(times) == 4
    assert all(first["x"] + first["width"] < second["x"] for first, second in itertools.pairwise(times))
    y = browser_page.locator("#viewer").bounding_box()["y"] + 100
    screen = browser_page.context.new_cdp_session(browser_page)
    for kind, places in (("Start", (150, 210)), ("Move", (120, 240)), ("End", ())):
        fingers = [{"x": x, "y": y, "id": finger} for finger, x in enumerate(places)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert browser_page.evaluate("[viewer.yaw, viewer.fov]") == pytest.approx([0, 1.75 / 2], abs=0.02)


def test_an_object_leads_to_its_best_view_even_without_the_folder(site, browser_page, tmp_path):
    shutil.copy(site / "index.html", tmp_path)
    show(browser_page, tmp_path)
    browser_page.click('.mark[data-object="1"]')
    browser_page.wait_for_selector("#caption:has-text('2 of 3 · 0:02.0')")
    assert browser_page.evaluate("viewer.yaw") == pytest.approx(math.pi / 2, abs=0.01)
    red, green, _ = colour_ahead(browser_page)
    assert green > red + 100


def test_names_stay_text_and_stills_are_not_joined(tmp_path, browser_page):
    first = Picture("images/Süd #1 & 50%'.png", 360, 180, "equirectangular", (Instance(NASTY, box(170)),))
    second = replace(first, file_name="-2.tif", projection="perspective", sequence="@x")
    write_report(tmp_path, [NASTY], [save(tmp_path, first), save(tmp_path, second)], NASTY, [NASTY])
    assert [
        (r["class"], r["best_frame"], r["sequence"], r["bearing"], r["first_time"]) for r in rows(tmp_path)
    ] == [
        ("'" + NASTY, first.file_name, "", "0.0", ""),
        ("'" + NASTY, "'-2.tif", "'@x", "", ""),
    ]
    show(browser_page, tmp_path)
    assert browser_page.inner_text("h1") == browser_page.inner_text(".notice") == NASTY
    assert browser_page.evaluate("load(site.frames[0].src).then(image => image.width)") == 360
    assert browser_page.locator("img").count() == 2
    assert browser_page.locator(".plan, .timeline").count() == 0
    browser_page.click('#objects [data-object="2"]')
    browser_page.wait_for_selector("#caption:has-text('2 of 2 · -2.tif')")
    assert colour_ahead(browser_page) != pytest.approx((17, 22, 29), abs=10)


def test_footage_with_nothing_in_it_says_so(tmp_path, browser_page):
    picture = Picture(
        "a.jpg", 360, 180, "equirectangular", (), "walk", 0.0, pose=Pose.of((0, 0, 1.7), np.eye(3))
    )
    write_report(tmp_path, CLASSES, [save(tmp_path, picture)], "empty.mp4")
    show(browser_page, tmp_path)
    assert rows(tmp_path) == []
    assert "Nothing was found." in browser_page.inner_text("main")
