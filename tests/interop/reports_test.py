"""The conformance reports, as an XML parser and a browser see them, and the GitHub Action."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from folders import ROOT

MARKUP = "</script></code><img src=x onerror=\"document.title='ran'\">]]> & `a|b` [c](d)"
DRIVER = f"""
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    reply = {{"status": "error", "message": {MARKUP!r} + "\\x1b[31m\\uffff"}}
    if request["op"] == "hello":
        print({MARKUP!r}, "\\x1b[31m", file=sys.stderr)
        reply = dict(status="ok", protocol=1, name="x", version={MARKUP!r}, ops=["read"])
    print(json.dumps({{"id": request["id"], **reply}}), flush=True)
"""
NAME = 'a"<i>b'
PART = ("--part", "1/20")

# Works the page as a user would, and leaves what it saw in the page.
PROBE = """<script>
const seen = {};
const rows = [...document.querySelectorAll("#results > *")];
const visible = () => rows.filter((row) => row.offsetHeight);
const choose = (name, value) => {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  return visible().length;
};
seen.at_first = visible().length;
seen.details = visible()[0].textContent;
seen.all = choose("verdict", "");
seen.passes = choose("verdict", "pass");
seen.own_passes = choose("driver", "omnizarr");
seen.by_text = choose("text", "FIXTURE");
seen.by_no_text = choose("text", "no such text");
document.querySelector("#scores button.failing").click();
seen.by_cell = visible().length;
seen.count = document.getElementById("count").textContent;
seen.injected = document.querySelectorAll("img, i").length;
seen.loaded = performance.getEntriesByType("resource").length;
seen.title = document.title;
document.body.textContent = JSON.stringify(seen);
</script>"""

# Starts from the filters in the URL, changes them, and then compares the run with EARLIER.
LINK_PROBE = """<script>
const seen = {};
const rows = [...document.querySelectorAll("#results > *")];
const visible = () => rows.filter((row) => row.offsetHeight);
const status = document.getElementById("compared");
const changeOf = (node) =>
  new Promise((done) => new MutationObserver(done).observe(node, { childList: true }));
const load = (text) => {
  const files = new DataTransfer();
  files.items.add(new File([text], "old.json"));
  document.getElementById("earlier").files = files.files;
  document.getElementById("earlier").dispatchEvent(new Event("change"));
  return changeOf(status);
};
(async () => {
  seen.linked = visible().length;
  seen.baseline = status.textContent;
  document.querySelector("#formats button").click();
  seen.url = location.hash;
  document.querySelector("#causes button").click();
  seen.by_cause = visible().length - document.querySelector("#causes button").textContent;
  location.hash = "driver=<img src=x>";
  await changeOf(document.getElementById("count"));
  seen.foreign = visible().length;
  await load("{}");
  seen.refusal = status.textContent.split(":")[0];
  await load(EARLIER);
  seen.compared = status.textContent;
  seen.changed = visible().map((row) => [row.dataset.case, row.querySelector(".was").textContent]);
  seen.injected = document.querySelectorAll("img, i").length;
  document.body.textContent = JSON.stringify(seen);
})();
</script>"""

BADGE_PROBE = """<script>
const texts = [...document.querySelectorAll("text")];
const fits = (text) => {
  const [inner, outer] = [text, text.previousElementSibling].map((e) => e.getBoundingClientRect());
  return inner.left >= outer.left && inner.right <= outer.right && inner.bottom <= outer.bottom;
};
document.body.textContent = JSON.stringify(texts.filter(fits).map((text) => text.textContent));
</script>"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    script = tmp_path_factory.mktemp("driver") / "driver.py"
    script.write_text(DRIVER)
    return shlex.join([sys.executable, str(script)])


@pytest.fixture(scope="module")
def report(omnizarr, driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    drivers = ("--peer", "omnizarr", "--driver", f"{NAME}={driver}")
    outputs = ("--report", folder / "out", "--junit", folder / "alone.xml", "--keep", folder)
    outputs += ("--badge", folder / "alone.svg")
    omnizarr("conform", *drivers, *PART, *outputs, expect=1)
    return folder / "out"


def results_of(report):
    return json.loads((report / "results.json").read_text())["results"]


def test_junit_agrees_with_the_json(report):
    root = ElementTree.parse(report / "junit.xml").getroot()
    assert (report.parent / "alone.xml").read_text() == (report / "junit.xml").read_text()
    results = results_of(report)
    assert int(root.get("tests")) == len(root.findall("*/testcase")) == len(results)
    failed = {(case.get("classname"), case.get("name")) for case in root.findall("*/*[failure]")}
    assert failed == {(r["driver"], r["case"]) for r in results if r["standing"] == "failure"}
    assert int(root.get("failures")) == len(failed) > 0
    assert any(MARKUP in failure.text for failure in root.iter("failure"))
    assert MARKUP in root.find("*/system-err").text


def test_markdown_has_no_markup_of_the_driver(report):
    text = (report / "report.md").read_text()
    assert set(re.findall(r"</?(\w+)", text)) <= {"code", "https"}
    assert MARKUP in html.unescape(re.sub(r"\\(\W)", r"\1", text))
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


def browse(folder, page, probe, fragment=""):
    """Returns what `probe` leaves in the page."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("Chromium is not installed")
    file = folder / "page.html"
    file.write_text(page.replace("</body>", probe + "</body>"))
    command = [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += [f"--user-data-dir={folder / 'profile'}", "--virtual-time-budget=600000"]
    command += ["--dump-dom", file.as_uri() + fragment]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_page_filters_and_shows_text_as_text(report, tmp_path):
    seen = browse(tmp_path, (report / "index.html").read_text(), PROBE)
    results = results_of(report)
    failures = [r for r in results if r["standing"] != "fine"]
    passes = [r for r in results if r["verdict"] == "pass"]
    own = [r for r in passes if r["driver"] == "omnizarr"]
    cases = json.loads((report / "results.json").read_text())["cases"]
    core = {c["id"] for c in cases if (c["suite"], c["level"]) == ("catalogue", "core")}
    in_cell = sum(r["driver"] == NAME and r["case"] in core for r in failures)
    details = seen.pop("details")
    assert all(part in details for part in (NAME, "Rerun", "Store", "https://"))
    assert seen == {
        "at_first": len(failures),
        "all": len(results),
        "passes": len(passes),
        "own_passes": len(own),
        "by_text": sum("fixture" in r["case"] for r in own),
        "by_no_text": 0,
        "by_cell": in_cell,
        "count": f"{in_cell} of {len(results)} results",
        "injected": 0,
        "loaded": 0,
        "title": "Zarr conformance",
    }
    assert MARKUP in html.unescape((report / "index.html").read_text())


def test_the_page_keeps_its_filters_in_the_url_and_compares_runs(omnizarr, driver, tmp_path):
    def report_of(*verdicts):
        results = zip(("omnizarr", NAME, NAME), (cases[0], *cases), verdicts)
        return json.dumps(
            {"results": [dict(zip(("driver", "case", "verdict"), r)) for r in results]}
        )

    cases = ["v2/read/types/int8", "v3/read/types/int8"]
    (tmp_path / "base.json").write_text(report_of("pass", "pass", "rejected-valid"))
    drivers = ("--peer", "omnizarr", "--driver", f"{NAME}={driver}", "--run", "v?/read/types/int8")
    files = ("--baseline", "base.json", "--report", "out", "--keep", "kept")
    omnizarr("conform", *drivers, *files, expect=1, cwd=tmp_path)
    earlier = json.dumps("\ufeff" + report_of("crash", "rejected-valid", "unsupported"))
    page = (tmp_path / "out" / "index.html").read_text()
    link = "#" + urlencode({"driver": NAME, "format": "v3"})
    assert browse(tmp_path, page, LINK_PROBE.replace("EARLIER", earlier), link) == {
        "linked": 1,
        "baseline": "Compared with the baseline: 1 worse, 0 better, 2 same, 1 new.",
        "url": "#verdict=&driver=omnizarr&format=v2&level=core",
        "by_cause": 0,
        "foreign": 0,
        "refusal": "old.json is not a report of omnizarr conform",
        "compared": "Compared with old.json: 1 worse, 1 better, 1 same, 1 new.",
        "changed": [[cases[1], "worse: was unsupported"], [cases[0], "better: was crash"]],
        "injected": 0,
    }


def test_the_badge_shows_the_core_scores(report, tmp_path):
    expected = []
    scores = json.loads((report / "results.json").read_text())["scores"]
    for name in ("omnizarr", NAME):
        expected += [name, "Zarr core"]
        for s in scores:
            if (s["driver"], s["level"]) == (name, "core"):
                total = s["passed"] + s["unsupported"] + s["failed"]
                expected.append(f"{s['format']} {s['passed']}/{total}")
    assert len(expected) == 8
    badge = (report / "badge.svg").read_text()
    assert (report.parent / "alone.svg").read_text() == badge
    assert [text.text for text in ElementTree.fromstring(badge).findall("{*}text")] == expected
    assert browse(tmp_path, f"<body>{badge}</body>", BADGE_PROBE) == expected


def test_the_action_reports_and_passes_the_verdict_on(omnizarr, driver, tmp_path):
    def run_step(**inputs):
        environment = {
            **os.environ,
            **{f"INPUT_{name.upper()}": value for name, value in inputs.items()},
            "INPUT_EXECUTABLE": str(omnizarr.path),
            "INPUT_ARGUMENTS": "--run v3/*\n--part 1/20",
            "GITHUB_STEP_SUMMARY": "summary",
            "GITHUB_OUTPUT": "output",
        }
        step = ROOT / "tools" / "scripts" / "github_action.sh"
        return subprocess.run([step], cwd=tmp_path, env=environment, check=False).returncode

    (tmp_path / "v3" / "would-match-the-glob").mkdir(parents=True)
    assert run_step(driver=driver, name="mine") == 1
    assert "## Failures of mine" in (tmp_path / "summary").read_text()
    assert (tmp_path / "output").read_text() == f"report={tmp_path}/omnizarr-report\n"
    assert (tmp_path / "omnizarr-report" / "stores" / "mine").is_dir()
    (tmp_path / "known").write_text("~* # It refuses everything.\n")
    # This driver refuses every v3 array but the first.
    partial = f'{omnizarr.path} driver | sed -u \'1,2!s/"ok"/"error"/\''
    assert run_step(driver=partial, known_failures="known") == 0
    shutil.copy(tmp_path / "omnizarr-report" / "results.json", tmp_path / "base.json")
    assert run_step(driver=partial, baseline="base.json") == 0
    assert run_step(driver=partial, baseline="base.json", catalogue_version="0") == 2
    assert run_step(driver="false") == 3
