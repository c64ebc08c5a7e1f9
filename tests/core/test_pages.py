import math

import numpy as np
import pytest

from panosite.core.pages import data_uri, ticks, write_page

TEMPLATE = """
{% extends "base.html" %}{% from "charts.html" import line_chart, bar_chart %}
{% block title %}{{ name }}{% endblock %}
{% block content %}
<img src="{{ image }}">
<section id="line">{{ line_chart({name: points, "one": [(1, 2)], "none": []}, "step", "loss") }}</section>
<section id="bars">{{ bar_chart([name, "b", "c"], {"real": [1, 4, none], "made": [2, 0, 1]}) }}</section>
<section id="empty">{{ line_chart({}) }}{{ bar_chart([], {}) }}{{ bar_chart(["a"], {"a": [0]}) }}</section>
{% endblock %}
"""


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 10, [0, 2, 4, 6, 8, 10]),
        (0.13, 0.58, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]),
        (-3, 14, [-5, 0, 5, 10, 15]),
        (0, 0, [0, 0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_ticks_are_round_and_cover_the_range(low, high, expected):
    assert ticks(low, high) == pytest.approx(expected)


def test_a_page_draws_its_charts_and_keeps_names_as_text(tmp_path, browser_page):
    name = "</title><script>alert('é')</script>"
    (tmp_path / "page.html").write_text(TEMPLATE, encoding="utf-8")
    points = [(0, 0), (1, math.nan), (2, None), (4, 5)]
    image = data_uri(np.zeros((40, 80, 3), np.uint8), longest_side=20)
    write_page(tmp_path / "index.html", tmp_path / "page.html", name=name, points=points, image=image)
    browser_page.goto((tmp_path / "index.html").as_uri())
    assert browser_page.inner_text("h1") == name
    assert browser_page.evaluate("[document.images[0].naturalWidth, document.scripts.length]") == [20, 0]
    assert browser_page.get_attribute("#line polyline", "points").split()[1:] == ["54.0,228.0", "544.0,28.0"]
    widths = [float(bar.get_attribute("width")) for bar in browser_page.locator("#bars rect").all()]
    assert widths == [87.5, 175, 350, 0, 0, 87.5]
