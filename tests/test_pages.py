"""The reports, with hostile text in them, and in a real browser."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from harness import Unreached
from harness.report import ci, html, words
from harness.report.folder import read_results

from .commands import results, run
from .support import ROOT, copy_of_examples, edited, sample_project
from .sweeps import BUILDS, QUICK, copy_of_builds, large_sweep

DEMO_SLIP = "rem(cc_rand(engine.genrand), found.count)", "cc_rand(engine.genrand) % found.count"
HOSTILE = "<script>alert(1)</script> ]]> [bold]x[/] \033[31m 日本 {{7*7}} | :smile:"
BODY = f"""
from dataclasses import replace
GAME = replace(GAME, title={HOSTILE!r}, notes=[{HOSTILE!r}])
MEASURE = Call("measure", label=text, width=out(s32), answer=lambda w, label: 1)

@case(GAME, World, Routine("measure_name", returns=s32), hooks=[MEASURE], exempt=[Ignore("x", {HOSTILE!r})], worlds=3)
def 日本(w, calls):
    return calls.measure({HOSTILE!r} + "\\udcff") + 1

@case(GAME, World, Routine("measure_name", returns=s32), hooks=[MEASURE], worlds=3)
def raises(w, calls):
    raise ValueError({HOSTILE!r} + "\\n::error::forged")
"""


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = sample_project(tmp_path_factory.mktemp("hostile"), BODY)
    return folder, run(folder, "diff", GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(folder / "summary.md"))


def test_text_stays_text_in_every_output(hostile):
    folder, done = hostile
    assert done.returncode == 1 and "[bold]x[/] \\x1b[31m 日本 {{7*7}} | :smile:" in done.stdout
    assert not any(line.lstrip().startswith("::error::") for line in done.stdout.splitlines())
    outputs = [done.stdout, run(folder, "list").stdout, run(folder, "show", "日本", "--seed", 0).stdout]
    files = {file.name: file.read_text("utf-8") for file in [*(folder / "reports").glob("*.*"), folder / "summary.md"]}
    assert not any("\033" in text for text in [*outputs, *files.values()])
    assert not any("<script>alert" in text for name, text in files.items() if name != "results.json")
    assert "]]> [bold]" in "".join(ElementTree.fromstring(files["junit.xml"]).itertext())
    assert json.loads(files["results.json"])["cases"][0]["game"] == HOSTILE


def test_the_report_stays_small_however_many_worlds_fail(tmp_path):
    body = '@case(GAME, WithThing, Routine("widen", "thing", returns=s32))\ndef wrong(w, calls):\n    return 999\n'
    sizes = []
    for worlds in (1500, 6000):
        run(sample_project(tmp_path, body), "diff", "-n", worlds, "--reports", worlds)
        assert results(tmp_path, str(worlds))["cases"][0]["failing"] == worlds
        sizes.append(sum(file.stat().st_size for file in (tmp_path / str(worlds)).rglob("*.*")))
    assert sizes[1] < sizes[0] + 200 < 100_000


def test_names_from_a_game_keep_their_spelling():
    (case,) = read_results(ROOT / "tests/formats/results-1.json")["cases"]
    finding = case["findings"][0] | {"summary": "theta differs", "port_line": "Enemy::turn+0x4"}
    assert next(ci.error_commands(case | {"findings": [finding]})).startswith("::error title=")
    assert words.headline(finding) == "theta differs"
    pasted = words.exemption({"where": 'operator""_x\\+0x2', "direction": "taken", "code": "0"})
    assert eval(pasted, {"Unreached": Unreached})[0].where == 'operator""_x\\+0x2'


def test_results_of_format_1_still_open():
    pages = dict(html.pages(read_results(ROOT / "tests/formats/results-1.json")))
    assert "floor against truncation" in pages["halve-stand-in.html"]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("the pages were not tested in a browser: chromium is not installed")
    api = pytest.importorskip(
        "playwright.sync_api", reason="the pages were not tested in a browser: playwright is not installed"
    )
    with api.sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def test_hostile_pages_run_nothing(page, hostile):
    for file in (hostile[0] / "reports").glob("*.html"):
        page.goto(file.as_uri())
        assert "<script>alert(1)</script>" in page.text_content("main")


def test_filtering_sorting_and_drilling_down(page, tmp_path):
    copy_of_examples(tmp_path, "port/gimmick.py", *DEMO_SLIP)
    symbol = tmp_path / "port/symbol.py"
    symbol.write_text(edited(symbol.read_text(), ["play_sound(CAST_SOUND", "play_sound(36"]))
    run(tmp_path, "diff", "random16", "set_food", "gim_symbol", "-n", 12)
    page.goto((tmp_path / "reports/index.html").as_uri())

    def shown():
        return page.locator("#cases tbody tr:visible a").all_text_contents()

    assert shown() == ["set_food", "gim_symbol", "random16", "random16"]
    page.get_by_role("button", name="Case").press("Enter")
    assert shown() == ["gim_symbol", "random16", "random16", "set_food"]
    page.select_option("#against", "recording")
    assert shown() == ["random16"]
    page.select_option("#against", "")
    page.select_option("#verdict", label="all that fail")
    assert shown() == ["gim_symbol", "set_food"]
    page.fill("#filter", "nothing is called this")
    assert shown() == [] and page.is_visible("#no-match")
    page.fill("#filter", "FOOD ")
    assert shown() == ["set_food"]
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    page.get_by_role("link", name="set_food").press("Enter")
    page.wait_for_selector("tr.first")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != ground
    assert "SetFood+" in page.locator("tr.first").first.text_content() and page.locator("svg.map g").count() > 0
    assert "found.count" in page.text_content(".source .here")
    page.go_back()
    page.wait_for_selector("#cases tbody tr[hidden]", state="attached")
    assert shown() == ["set_food"]

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "reports/gim_symbol-stand-in.html").as_uri())
    assert "sound=36" in page.locator(".frame:visible").first.text_content()
    page.locator("select.frames").first.select_option("0")
    assert "sound=" not in page.locator(".frame:visible").first.text_content()
    for name in ("gim_symbol-stand-in", "set_food-stand-in", "index"):
        page.goto((tmp_path / f"reports/{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = copy_of_builds(tmp_path_factory.mktemp("swept"))
    run(folder, "sweep", *BUILDS, *QUICK)
    return folder


def test_a_sweeps_index_leads_to_its_mismatch(page, swept):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((swept / "reports/index.html").as_uri())
    assert page.locator("#functions .badge").all_text_contents()[0] == "mismatch"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="brake").click()
    page.wait_for_selector(".finding")
    assert "asrs" in page.text_content(".finding pre") and "--only brake" in page.text_content(".command")


def test_a_large_sweeps_index_draws_few_rows_and_puts_new_mismatches_first(page, swept, tmp_path):
    found = large_sweep(results(swept), 10_000)
    found["cases"][0] |= {"name": f"</script>{HOSTILE}", "unit": f"<!--{HOSTILE}"}
    (tmp_path / "index.html").write_text(html.sweep_index(found), "utf-8")
    page.goto((tmp_path / "index.html").as_uri())
    names = page.locator("#functions a")
    assert names.count() == 100 and names.first.text_content() == "f9900"
    assert names.nth(20).text_content().startswith("</script><script>alert(1)</script>")
    assert page.evaluate("document.querySelectorAll('*').length") < 3000
    page.click("#functions-more")
    assert page.text_content("#functions-count") == "200 of 10,000 functions shown."
    page.select_option("#state", "worse")
    assert names.count() == 20
    page.click("#shares [value=identical]")
    page.get_by_role("button", name="src/unit7.c").click()
    assert page.text_content("#functions-count") == "4 of 4 functions shown."
    page.click("#every-unit")
    page.select_option("#state", "")
    page.fill("#filter", "F999")
    page.get_by_role("button", name="Function", exact=True).click()
    assert page.locator("#functions td:nth-child(2)").first.text_content() == "f999"
