"""The reports, with hostile text in them, and in a real browser."""

import json
import shlex
import shutil
from contextlib import suppress
from unittest import mock
from xml.etree import ElementTree

import pytest

from harness import Unreached
from harness.check import shrink
from harness.check.diagnosis import budget
from harness.cli.sitting import Sitting
from harness.report import ci, commands, html, words
from harness.report.folder import read_results
from harness.run.job import Job

from .callees import needs_c
from .commands import results, run
from .scoring import native, scoring
from .support import ROOT, SAMPLES, copy_of_examples, edited, sample_project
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


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The report of some bundled cases, of which one has a slip and one differs only after many frames."""
    folder = copy_of_examples(tmp_path_factory.mktemp("examples"), "port/gimmick.py", *DEMO_SLIP)
    symbol = folder / "port/symbol.py"
    symbol.write_text(edited(symbol.read_text(), ["play_sound(CAST_SOUND", "play_sound(36"]))
    with mock.patch.object(budget, "WORK", 600_000), mock.patch.object(shrink, "BUDGET", 200_000):
        run(folder, "diff", "random16", "set_food", "gim_symbol", "-n", 12, "--effort", 0)
    return folder / "reports"


def shown_cases(page):
    return page.locator("#cases tbody tr:visible a").all_text_contents()


def test_filtering_sorting_and_drilling_down(page, examples):
    page.goto((examples / "index.html").as_uri())
    assert shown_cases(page) == ["set_food", "gim_symbol", "random16", "random16"]
    page.get_by_role("button", name="Case").press("Enter")
    assert shown_cases(page) == ["gim_symbol", "random16", "random16", "set_food"]
    page.get_by_role("button", name="Branches").click()
    assert shown_cases(page)[2:] == ["random16", "random16"]  # 0 of 0 is whole
    page.select_option("#against", "recording")
    assert shown_cases(page) == ["random16"]
    page.select_option("#against", "")
    page.select_option("#verdict", label="all that fail")
    assert sorted(shown_cases(page)) == ["gim_symbol", "set_food"]
    page.fill("#filter", "nothing is called this")
    assert shown_cases(page) == [] and page.is_visible("#no-match")
    page.fill("#filter", "FOOD ")
    assert shown_cases(page) == ["set_food"]
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    page.get_by_role("link", name="set_food").press("Enter")
    page.wait_for_selector("tr.first")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != ground
    assert "SetFood+" in page.locator("tr.first").first.text_content()
    assert "% found.count" in page.locator(".source .here").first.text_content()
    page.go_back()
    page.wait_for_selector("#cases tbody tr[hidden]", state="attached")
    assert shown_cases(page) == ["set_food"] and page.input_value("#verdict") == "mismatch error inconclusive"


def test_every_frame_of_a_long_run_can_be_chosen(page, tmp_path):
    scoring(tmp_path, "thing.c = total", "thing.c = total + (game.counter == 20)")
    case = tmp_path / "cases/sample.py"
    frames = 'at("counter", s32, 0)\n    turns = given(s32, 30)', 'frames=Frames("turns"), worlds=2'
    case.write_text(edited(case.read_text(), ['at("counter", s32)', frames[0], "worlds=150", frames[1]]))
    with mock.patch.object(budget, "WORK", 1):
        run(tmp_path, "diff", "--fail-fast")
    page.goto((tmp_path / "reports/score-stand-in.html").as_uri())
    options = page.locator("select.frames option").all_text_contents()
    assert [option.partition(",")[0] for option in options] == [*(f"{n}: agrees" for n in range(19)), "19: ≠ differs"]
    assert (
        f"≠ c = {results(tmp_path)['cases'][0]['findings'][0]['world']['thing.c']}\n" in page.inner_text(".tree") + "\n"
    )


def test_the_frame_that_is_chosen_is_the_one_shown(page, examples):
    page.goto((examples / "gim_symbol-stand-in.html").as_uri())
    selector, frame = page.locator("select.frames").first, page.locator(".frame:visible").first
    options = selector.locator("option").all_text_contents()
    assert options[0].startswith("0: agrees") and options[-1].endswith("differs")
    assert "sound=36" in frame.text_content()
    assert "Symbol#" not in page.locator(".tree").first.text_content()
    selector.select_option("0")
    assert "sound=" not in frame.text_content()
    page.click(".brand")
    page.go_back()
    page.wait_for_function("""() => {
        const frames = [...document.querySelector('.finding').querySelectorAll('.frame')];
        return frames.findIndex((frame) => !frame.hidden) === document.querySelector('select.frames').selectedIndex;
    }""")


def test_a_cases_pages_differ_in_title_and_link_to_each_other(page, examples):
    page.goto((examples / "random16-stand-in.html").as_uri())
    title = page.title()
    page.get_by_role("link", name="recording").click()
    page.wait_for_url("**/random16-recording.html")
    assert page.title() != title and page.get_by_role("link", name="stand-in").is_visible()


def test_copy_confirms(page, examples):
    page.goto((examples / "index.html").as_uri())
    page.click(".copy")
    assert page.text_content(".copy") == "Copied"


BROKEN_WORDS = """() => {
    const broken = [], walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
    }
    return broken;
}"""


def test_at_a_phones_width_nothing_overflows_and_no_word_breaks(page, examples):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("gim_symbol-stand-in", "set_food-stand-in", "index"):
        page.goto((examples / f"{name}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate(BROKEN_WORDS) == []


def open_case(page, folder, case):
    """Open the page of a result that a test has changed."""
    stored = read_results(ROOT / "tests/formats/results-1.json") | {"cases": [case]}
    name, text = next(html.pages(stored))
    (folder / name).write_text(text, "utf-8")
    page.goto((folder / name).as_uri())


def test_the_map_counts_what_each_side_places(page, examples, tmp_path):
    case = next(each for each in read_results(examples)["cases"] if each["name"] == "set_food")
    one, other = (600, 1200, "food 23"), (6600, 4200, "spring")
    case["findings"][0]["marks"] = {"original": [one, other], "port": [one, one, other]}
    open_case(page, tmp_path, case)
    rows = page.locator(".marks").first.locator("tbody tr")
    assert [row.locator("th, td").all_inner_texts() for row in rows.all()] == [
        ["1. food 23\n600, 1200", "1", "2"],
        ["2. spring\n6600, 4200", "1", "1"],
    ]
    drawing = page.locator("svg.map").first
    assert drawing.locator(".axes text").all_text_contents() == ["600", "x", "6600", "1200", "y", "7200"]
    assert drawing.locator(".mark.port").text_content().strip() == "1"
    case["findings"] = [case["findings"][0] | {"marks": {"original": [one], "port": []}}]
    open_case(page, tmp_path, case)
    assert page.locator("svg.map").count() == 0 and page.is_visible(".marks .differs")


def test_an_equal_page_groups_its_exemptions_and_lists_what_was_reached(page, examples, tmp_path):
    case = next(each for each in read_results(examples)["cases"] if each["name"] == "set_food")
    case |= {"verdict": "equal", "findings": [], "failing": 0}
    case["exemptions"] = [{"what": f"Draw+{n:#x} taken", "why": f"reason {n % 2}"} for n in range(30)]
    case["branches"]["exempted"] = 78
    open_case(page, tmp_path, case)
    text = page.inner_text("#exemptions")
    assert "30 exemptions" in text and "78 branch directions" in text
    assert page.locator("#exemptions summary").all_inner_texts() == ["reason 0 15", "reason 1 15"]
    assert page.locator("#reached li").count() == case["branches"]["reached"] > 0


def test_findings_add_up_and_each_has_its_source(page, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 200_000)
    extra_call = "    turn = 0\n", "    turn = 0\n    if level == 1:\n        calls.notify(thing, 0)\n"
    run(scoring(tmp_path, *extra_call, "(0, 7)", "(0, 8)"), "diff", "--effort", 0)
    (case,) = results(tmp_path)["cases"]
    assert any(each.get("cause", "").startswith("an extra call") for each in case["findings"])
    case["findings"] = case["findings"][:2]
    case["failing"] += 5
    open_case(page, tmp_path, case)
    counts = page.locator(".finding > summary .quiet, #unexplained .quiet").all_text_contents()
    assert sum(int(count.split()[0]) for count in counts) == case["failing"] and len(counts) == 3
    assert [each.locator(".source .here").count() for each in page.locator(".finding").all()] == [1, 1]


def replayed(page, folder):
    """Run the first command on the page in a project's folder."""
    words = shlex.split(page.locator(".command code").first.text_content())
    done = run(folder, *words[1:])
    assert done.returncode == 1 and "MISMATCH" in done.stdout, done.stdout + done.stderr
    return words


def test_a_report_from_another_folder_names_the_port_and_replays_once_moved(page, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 200_000)
    ci_folder, home = tmp_path / "ci", tmp_path / "home"
    (ci_folder / "game").mkdir(parents=True)
    scoring(ci_folder / "game", "(0, 7)", "(0, 8)")
    options = "--project", ci_folder / "game", "--effort", 0
    for shard in (1, 2):
        run(ci_folder, "diff", *options, "--shard", f"{shard}/2", "--reports", ci_folder / f"shard{shard}")
    run(ci_folder, "merge", "shard1", "shard2", "--reports", ci_folder / "merged")
    monkeypatch.setattr(commands, "_LONGEST_SETTINGS", 0)  # as if the world were a large one
    run(ci_folder, "merge", "shard1", "shard2", "--reports", ci_folder / "large")
    assert str(tmp_path) not in (ci_folder / "merged/results.json").read_text()
    shutil.copytree(ci_folder / "game", home / "game")
    small, large = (shutil.move(ci_folder / name, tmp_path / f"it's {name}") for name in ("merged", "large"))
    shutil.rmtree(ci_folder)

    page.goto((small / "score-stand-in.html").as_uri())
    assert page.text_content(".port-line") == "game/port/limits.py:3"
    assert "--set" in replayed(page, home)
    page.goto((large / "score-stand-in.html").as_uri())
    assert "--world" in replayed(page, home)
    page.click(".brand")
    page.wait_for_selector("#cases")
    replayed(page, home)


def test_the_page_of_a_hang_shows_its_world_and_its_fix(page, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 600_000)
    run(scoring(tmp_path, "turn += 1", "turn -= 1"), "diff", "--effort", 0)
    page.goto((tmp_path / "reports/score-stand-in.html").as_uri())
    assert "never ends" in page.text_content(".finding h2") and "level" in page.text_content(".tree")
    assert page.inner_text(".diff .added").strip() == "+        turn += 1"


def test_the_page_of_an_interrupted_run_names_its_failure_and_replays_it(page, tmp_path):
    def interrupt_before_the_conclusion(sitting, jobs, *arguments):
        with mock.patch.object(Job, "_conclude", side_effect=KeyboardInterrupt), suppress(KeyboardInterrupt):
            jobs[0].run(sitting.workers, 1)
        jobs[0].interrupt()
        sitting.was_interrupted = True

    with mock.patch.object(Sitting, "run_jobs", interrupt_before_the_conclusion):
        assert run(scoring(tmp_path, "thing.c = total", "thing.c = 0"), "diff", "-n", 10).returncode == 130
    page.goto((tmp_path / "reports/score-stand-in.html").as_uri())
    text = page.inner_text("main")
    assert page.text_content(".finding h2") == "thing.c differs"
    assert "interrupted" in text and "Other fields are 0" not in text
    with mock.patch.object(budget, "WORK", 1):
        replayed(page, tmp_path)


@needs_c
def test_the_pages_of_a_native_and_a_rebuilt_port(page, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 200_000)
    run(tmp_path, "diff", *native(tmp_path, "thing, total", "thing, 1"), "--fail-fast")
    page.goto((tmp_path / "reports/score-stand-in.html").as_uri())
    assert "score.so" in page.text_content(".lead") and "tw_call_notify" in page.text_content(".source .here")
    assert "--port score.so" in page.text_content(".command")
    run(tmp_path, "diff", "--port", SAMPLES / "gba-changed.elf", "--effort", 0, "-n", 20)
    page.reload()
    assert "gba-changed.elf" in page.text_content(".lead") and page.text_content(".port-line").startswith("score+0x")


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
