"""The conformance reports, as an XML parser and a browser see them, and the GitHub Action."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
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


def test_markdown_has_no_markup_of_the_driver(report):
    text = (report / "report.md").read_text()
    assert set(re.findall(r"</?(\w+)", text)) <= {"code", "https"}
    assert MARKUP in html.unescape(re.sub(r"\\(\W)", r"\1", text))
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


def test_the_page_filters_and_shows_text_as_text(report, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("Chromium is not installed")
    page = tmp_path / "page.html"
    page.write_text((report / "index.html").read_text().replace("</body>", PROBE + "</body>"))
    command = [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))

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
    assert run_step(driver=driver, known_failures="known") == 0
    assert run_step(driver="false") == 3
