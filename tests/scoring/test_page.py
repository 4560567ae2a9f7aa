import html
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

from aether import evaluate, learn_scorecard, learn_table

MARKUP = '</title></td><img src=x><b id="mine">&amp;'
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]

# The page itself runs no script, so a page around it does the measuring.
FRAME = """<iframe style="width:{width}px;height:900px" src="report.html"></iframe><pre></pre><script>
document.querySelector("iframe").onload = ({{target: {{contentDocument: page}}}}) => {{
  const boxes = query => [...page.querySelectorAll(query)].map(each => each.getBoundingClientRect().toJSON());
  const found = {{
    title: page.title, text: page.body.innerText, strays: page.querySelectorAll("img, #mine").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    bars: boxes(".track:not(.earlier) .bar"), plots: boxes("svg"), curves: boxes(".curve"),
    dots: boxes("circle"),
  }};
  document.querySelector("pre").textContent = JSON.stringify(found);
}};</script>"""


@pytest.fixture(scope="module", params=[learn_table, learn_scorecard])
def found(request, loans):
    """An evaluation in which a column, a category and a label are all markup."""

    def table(seed):
        columns = loans(1500, seed)
        job, late = (
            np.where(columns[name] == old, MARKUP, columns[name])
            for name, old in (("job", "casual"), ("late", "yes"))
        )
        return {MARKUP: job, "income": columns["income"] * (1 + seed), "late": late}

    return evaluate(request.param(table(0), "late"), table(1), "late")


def test_the_page_has_only_our_elements_and_refers_to_nothing(found):
    tags, attributes, texts = set(), set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, pairs):
            tags.add(tag)
            attributes.update(name for name, _ in pairs)

        def handle_data(self, data):
            texts.append(data)

    page = found.to_html(MARKUP)
    Reader().feed(page)
    assert "svg" in tags and tags.isdisjoint({"img", "script", "link", "a"})
    assert attributes.isdisjoint({"src", "href", "id"}) and "url(" not in page
    assert {MARKUP, str(found.drift[0]), *(line.text for line in found.lines)} <= set(texts)


@pytest.mark.browser
@pytest.mark.parametrize("width", [1000, 380])
def test_a_browser_draws_the_bars_and_plots_and_keeps_text_as_text(found, width, tmp_path):
    browser = shutil.which("chromium")
    assert browser, "chromium is not on PATH"
    found.save_report(tmp_path / "report.html", MARKUP)
    (tmp_path / "frame.html").write_text(FRAME.format(width=width))
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    own = ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    command = [browser, *FLAGS, *as_root, *own, (tmp_path / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=180).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert (seen["title"], seen["strays"], seen["overflow"]) == (MARKUP, 0, 0)
    assert all(line.text in seen["text"] for line in found.lines)
    rates = np.array([line.tested.rate for line in found.lines if line.tested.rows])
    widths = np.array([bar["width"] for bar in seen["bars"]])
    assert widths / widths.max() == pytest.approx(rates / rates.max(), abs=0.01)
    (roc, calibration), (curve,) = seen["plots"], seen["curves"]
    assert roc["width"] > 250 and curve["width"] > 0.7 * roc["width"]
    assert len(seen["dots"]) == len(found.curves[0].calibration)
    assert all(calibration["top"] < dot["y"] < calibration["bottom"] for dot in seen["dots"])
