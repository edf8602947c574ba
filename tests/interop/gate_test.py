"""`omnizarr conform` as a gate: baselines, known failures, versions, crashes, and the starters."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from folders import BIN, PEERS, ROOT

DRIVERS = ROOT / "conformance" / "drivers"
TYPES = ("bool", "int8", "uint8")
BOOL, INT8, UINT8 = CASES = [f"v3/read/types/{name}" for name in TYPES]


def driver(name="x", **behaviours):
    script = Path(__file__).with_name("gate_driver.py")
    command = [sys.executable, "-S", str(script), str(BIN / "omnizarr"), json.dumps(behaviours)]
    return ["--driver", f"{name}={shlex.join(command)}"]


@pytest.fixture
def conform(omnizarr, tmp_path):
    """Runs some cases in `tmp_path`. The result has the JSON report, and its results by case."""

    def run(*arguments, cases=CASES, out="run.json", expect):
        chosen = [word for case in cases for word in ("--run", case)]
        outputs = ["--json", out, "--keep", "kept"]
        done = omnizarr("conform", *arguments, *chosen, *outputs, expect=expect, cwd=tmp_path)
        if expect < 2:
            done.report = json.loads((tmp_path / out).read_text())
            done.results = {result["case"]: result for result in done.report["results"]}
        return done

    return run


def write_baseline(folder, verdicts, name="x"):
    """Writes the members that the reports of release 0.1.0 have, and no others."""
    results = [
        {"driver": name, "case": case, "verdict": verdict, "level": "core", "standing": "fine"}
        for case, verdict in verdicts.items()
    ]
    report = {"omnizarr": "0.1.0", "drivers": [{"name": name, "was_run": True}], "results": results}
    (folder / "base.json").write_text(json.dumps(report, indent=2))
    return ["--baseline", "base.json"]


def test_a_driver_that_passes_nothing_fails_the_run(conform, tmp_path):
    lazy = driver(**{"*": "unsupported"})
    done = conform("--peer", "omnizarr", *lazy, "--junit", "junit.xml", expect=1)
    assert "x passed no case" in done.stdout
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "1"
    conform(*lazy, *write_baseline(tmp_path, dict.fromkeys(CASES, "unsupported")), expect=1)
    (tmp_path / "known").write_text("*  It refuses everything.\n")
    conform(*driver(**{"*": "error"}), "--known-failures", "known", expect=1)


@pytest.mark.parametrize(
    ("before", "behaviour", "trend"),
    [
        ("pass", "unsupported", "worse"),
        ("pass", "error", "worse"),
        ("unsupported", "error", "worse"),
        ("rejected-valid", "abort", "worse"),
        ("rejected-valid", "wrong", "worse"),
        ("wrong-data", "abort", "worse"),
        ("crash", "wrong", "worse"),
        ("crash", "abort", "same"),
        ("crash", "error", "better"),
        ("wrong-data", "unsupported", "better"),
        ("unsupported", "pass", "better"),
    ],
)
def test_a_baseline_fails_what_got_worse(conform, tmp_path, before, behaviour, trend):
    baseline = write_baseline(tmp_path, {BOOL: "pass", INT8: before, UINT8: "pass"})
    done = conform(*driver(int8=behaviour), *baseline, expect=int(trend == "worse"))
    result = done.results[INT8]
    assert (result["baseline"], result["trend"]) == (before, trend)
    listed = f"x: 1 {trend} than the baseline\n  {INT8}: {result['verdict']}, was {before}\n"
    assert (listed in done.stdout) == (trend != "same")


def test_only_a_flaky_known_failure_excuses_what_got_worse(conform, tmp_path):
    arguments = [*driver(int8="error"), *write_baseline(tmp_path, dict.fromkeys(CASES, "pass"))]
    for line, code in ((f"{INT8}  It fails.", 1), (f"~{INT8}  It varies.", 0)):
        (tmp_path / "known").write_text(line)
        conform(*arguments, "--known-failures", "known", expect=code)


def test_a_quirk_or_a_matrix_array_can_get_worse(conform, tmp_path):
    cases = ["v3/read/types/bool", "v2/read/quirks/*", "matrix/x/v2/raw"]
    conform(*driver(), cases=cases, out="base.json", expect=0)
    conform(*driver(v2="error"), cases=cases, expect=0)
    done = conform(*driver(v2="error"), "--baseline", "base.json", cases=cases, expect=1)
    assert "matrix/x/v2/raw" in done.results
    assert {case for case, r in done.results.items() if r["trend"] != "worse"} == {BOOL}


def test_cases_that_only_one_side_has(conform, tmp_path):
    baseline = write_baseline(tmp_path, {BOOL: "pass", "v2/read/types/bool": "pass"})
    done = conform(*driver(int8="unsupported"), *baseline, expect=0)
    assert "new since the baseline: 2" in done.stderr
    assert "that this run lacks: 1" in done.stderr
    assert "--catalogue-version 1" in done.stderr
    assert "trend" not in conform(*driver(int8="error"), *baseline, expect=1).results[INT8]


def test_drivers_are_matched_by_name_unless_each_side_has_one(conform, tmp_path):
    both = [*driver("a", int8="error"), *driver("b")]
    conform(*both, out="two.json", expect=1)
    conform(*both[2:], *both[:2], "--baseline", "two.json", expect=0)
    conform(*driver("b", int8="error"), "--baseline", "two.json", expect=1)
    assert "results of a, b" in conform(*driver("c"), "--baseline", "two.json", expect=2).stderr
    done = conform(*driver("b"), *driver("c"), "--baseline", "two.json", expect=0)
    assert "no results of c" in done.stderr
    renamed = write_baseline(tmp_path, dict.fromkeys(CASES, "pass"), name="old")
    assert "only driver, old" in conform(*driver(int8="unsupported"), *renamed, expect=1).stderr


RESULT = {"driver": "x", "case": INT8, "verdict": "pass"}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b'{"zarr_format": 3}',
        b'{"results": []}',
        b'{"results": [1]}',
        json.dumps({"results": [RESULT]}).encode()[:-2],
        json.dumps({"results": [RESULT]}).encode("utf-16"),
        json.dumps({"results": [RESULT, RESULT]}).encode(),
        json.dumps({"results": [RESULT | {"verdict": "fine"}]}).encode(),
        b"[" * 1000,
    ],
    ids=lambda content: str(len(content)),
)
def test_a_bad_baseline_stops_the_run_before_it_starts(omnizarr, tmp_path, content):
    (tmp_path / "base.json").write_bytes(content)
    arguments = ["--driver", "x=touch started", "--baseline", "base.json", "--json", "base.json"]
    done = omnizarr("conform", *arguments, expect=None, cwd=tmp_path)
    assert done.returncode in (2, 3)
    assert "base.json" in done.stderr
    assert (tmp_path / "base.json").read_bytes() == content
    assert not (tmp_path / "started").exists()


def test_a_baseline_may_be_saved_by_a_windows_editor(conform, tmp_path):
    baseline = write_baseline(tmp_path, {INT8: "rejected-valid"})
    file = tmp_path / "base.json"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    conform(*driver(int8="error"), *baseline, expect=0)


def test_a_baseline_that_is_the_output_only_improves(conform, tmp_path):
    conform(*driver(int8="error"), expect=1)
    first = (tmp_path / "run.json").read_text()
    itself = ["--baseline", tmp_path / "run.json"]
    assert "stays as it is" in conform(*driver(int8="abort"), *itself, expect=1).stderr
    conform(*driver(), *itself, cases=[INT8], expect=0)
    assert (tmp_path / "run.json").read_text() == first
    assert conform(*driver(), *itself, expect=0).results[INT8]["verdict"] == "pass"


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (f"{INT8}  rejected-valid: It is refused.", 1),
        (f"{INT8}  rejected-valid", 1),
        (f"~{BOOL}  rejected-valid: It is refused.\n{INT8}", 1),
        (f"{INT8}  rejected-valid, crash: It varies.", 0),
        (f"{INT8}  wrong-data: One way.\n{INT8}  crash: Another.", 0),
        (f"{INT8}  timeout or worse: This names no verdict.", 0),
    ],
)
def test_a_known_failure_may_name_its_verdict(conform, tmp_path, lines, code):
    (tmp_path / "known").write_text(lines)
    conform(*driver(int8="abort"), "--known-failures", "known", expect=code)


def test_a_glob_that_matches_nothing_gets_a_warning(conform, tmp_path):
    (tmp_path / "known").write_text("v2/read/*  Not run now.\nmatrix/y/*\nv3/raed/*\n")
    done = conform(*driver(), "--known-failures", "known", "--skip", "v4/*", expect=0)
    expected = ["--skip: v4/* matches no case", "known:3: v3/raed/* matches no case"]
    assert done.report["warnings"] == expected
    assert done.stderr == "".join(f"omnizarr: warning: {line}\n" for line in expected)


def test_writing_known_failures_keeps_what_was_not_run(conform, tmp_path):
    known = tmp_path / "known"
    known.write_text(
        f"# Mine\n\n{BOOL}  Shared.\nv2/read/types/bool\n\n"
        "v?/read/types/int8  # Both formats.\n~v3/read/*/uint8  rejected-valid: Flaky.\n"
        "v2/read/fill/*  Not run.\n"
    )
    conform(*driver(uint8="wrong"), "--write-known-failures", "known", expect=1)
    kept, added = known.read_text().rstrip().rsplit("\n", 1)
    assert kept == (
        "# Mine\n\nv2/read/types/bool  Shared.\n\n"
        "v2/read/types/int8  Both formats.\n~v3/read/*/uint8  rejected-valid: Flaky.\n"
        "v2/read/fill/*  Not run."
    )
    assert added.startswith(f"{UINT8}  wrong-data: ")
    files = ["--known-failures", "known", "--write-known-failures", "copy"]
    conform(*driver(uint8="wrong"), *files, expect=0)
    assert (tmp_path / "copy").read_text() == known.read_text()
    conform(*driver(uint8="abort"), *files, expect=1)
    assert f"{UINT8}  wrong-data" not in (tmp_path / "copy").read_text()
    assert f"{UINT8}  crash: " in (tmp_path / "copy").read_text()


# The count and the SHA-256 of the sorted ids of each released version. Never change one: a new case
# belongs to a new version.
RELEASED = {1: (2027, "1771b85098b695f8a129daebed6318642bd2120345eca7521e076b2fb3d2b824")}


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_version_of_the_catalogue_keeps_its_cases(omnizarr, conform, version):
    pin = ["--catalogue-version", version]
    ids = [line.split("\t")[0] for line in omnizarr("conform", "--list", *pin).stdout.splitlines()]
    matrix = conform(*pin, cases=["matrix/*"], expect=0)
    ids += matrix.results
    assert matrix.report["catalogue_version"] == version
    digest = hashlib.sha256("\n".join(sorted(ids)).encode()).hexdigest()
    assert (len(ids), digest) == RELEASED[version]


def test_every_report_states_the_catalogue_version(conform, tmp_path):
    done = conform(*driver(int8="error"), "--catalogue-version", 1, "--report", "out", expect=1)
    assert "--catalogue-version 1" in done.results[INT8]["rerun"]
    files = ("index.html", "report.md", "junit.xml", "results.json")
    for text in (done.stdout, *((tmp_path / "out" / name).read_text() for name in files)):
        assert re.search(r'catalogue.version(": |" value="| )1\b', text)
    for version in (0, 1000):
        conform("--catalogue-version", version, expect=2)


def test_a_death_after_a_reply_is_not_blamed_on_the_next_case(conform):
    done = conform(*driver(bool="exit-after"), expect=0)
    assert {result["verdict"] for result in done.results.values()} == {"pass"}
    (warning,) = done.report["warnings"]
    assert f"after {BOOL}, it exited with status 9" in warning
    assert done.report["drivers"][0]["stderr"] == "starting\na late death\nstarting\n"


def test_a_crash_shows_both_ends_of_the_log_and_the_report_has_all(conform, tmp_path):
    done = conform(*driver(bool="abort"), "--report", "out", expect=1)
    assert [done.results[case]["verdict"] for case in CASES] == ["crash", "pass", "pass"]
    markdown = (tmp_path / "out" / "report.md").read_text()
    for text in (done.results[BOOL]["message"], done.stdout, markdown):
        assert "Error: the cause" in text and "the last line" in text and len(text) < 5000
    files = ("index.html", "junit.xml", "results.json")
    for text in ((tmp_path / "out" / name).read_text() for name in files):
        assert "x=1;" * 5000 in text and text.count("at a frame") >= 300


def test_a_log_has_a_limit(conform):
    log = conform(*driver(bool="flood"), expect=0).report["drivers"][0]["stderr"]
    assert log[16 << 20 :] == f"\n[{(1 << 20) + 10} more bytes are left out]\n"


def test_failures_are_grouped_by_cause_with_crashes_and_wrong_data_first(conform):
    broken = driver(v2="error", int8="wrong", uint8="abort")
    cases = [*CASES, "v2/read/types/*int8", "fixture/gdal/v2-gzip"]
    done = conform(*broken, cases=cases, expect=1)
    verdicts = re.findall(r"^x: \S+: (\S+)$", done.stdout, re.MULTILINE)
    assert verdicts == ["crash", "wrong-data", "rejected-valid"]
    refused = [r["cause"] for r in done.results.values() if r["verdict"] == "rejected-valid"]
    assert set(refused) == {"request N: PATH is bad"}
    assert f"{len(refused) - 1} more with this cause" in done.stdout
    # The table and the last line count the same results, the fixture's among them.
    *_, row, _, last = done.stdout.splitlines()
    assert last == f"{len(done.results)} results, {row.split()[-1]} unexpected."
    assert int(row.split()[-1]) == len(refused) + 2


@pytest.mark.parametrize(
    "behaviours", [{"v2": "unsupported"}, {"v2": "abort", "hello": {"formats": [3]}}]
)
def test_a_driver_is_scored_in_the_formats_that_it_has(conform, behaviours):
    done = conform(*driver(**behaviours), cases=[*CASES, "v2/read/types/bool"], expect=0)
    score = {"format": "v3", "level": "core", "passed": 3, "unsupported": 0, "failed": 0}
    assert done.report["scores"] == [{"driver": "x", **score}]
    assert re.search(r"x +v3 +3/3\n", done.stdout)


def test_invalid_v2_cases_are_scored_apart(omnizarr):
    lines = omnizarr("conform", "--list", "--catalogue-version", 1).stdout.splitlines()
    levels = dict(line.split("\t")[:2] for line in lines)
    apart = {case for case, level in levels.items() if level == "robustness"}
    assert len(apart) == 110
    assert apart == {c for c in levels if c.startswith("v2/invalid/") and levels[c] != "extension"}


@pytest.mark.parametrize("language", ["py", "mjs", "cpp"])
def test_a_starter_driver_passes_what_it_reads(conform, tmp_path, language):
    source = shutil.copy(DRIVERS / f"minimal_driver.{language}", tmp_path)
    (tmp_path / "node_modules").symlink_to(PEERS / "js" / "node_modules")
    command = {
        "py": [sys.executable, source],
        "mjs": [str(PEERS / "js" / "bin" / "node"), source],
        "cpp": [str(BIN / "minimal_driver")],
    }[language]
    cases = [INT8, "v?/read/types/float64*", "v3/read/grid/rank-0", "v2/read/keys/f-order*"]
    cases += ["v3/read/selection/plain-step", "v3/invalid/metadata/document-cut"]
    lacking = ["v2/read/strings/string-f-order", "v3/create/types/int8"]
    starter = ["--driver", f"x={shlex.join(command)}", "--timeout", 120]
    done = conform(*starter, cases=cases + lacking, expect=0)
    assert not done.report["warnings"]
    others = {case: r["verdict"] for case, r in done.results.items() if r["verdict"] != "pass"}
    assert others == dict.fromkeys(lacking, "unsupported")


def test_the_fused_peer_uses_the_fused_pipeline():
    peers = {peer["name"]: peer for peer in json.loads((DRIVERS / "peers.json").read_text())}
    argv = peers["zarr-python-3-fused"]["argv"]
    probe = "import zarr; print(type(zarr.zeros(1).async_array.codec_pipeline).__name__)"
    command = [word.format(env=PEERS / "zarr3") for word in argv[:-1]]
    assert subprocess.check_output([*command, "-c", probe], text=True) == "FusedCodecPipeline\n"
