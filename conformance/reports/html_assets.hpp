// The style sheet and the script of the HTML report.
#pragma once

#include <string_view>

namespace omnizarr::conformance {

inline constexpr std::string_view html_style = R"css(
:root {
  color-scheme: light dark;
  --text: #1c2128; --muted: #59636e; --page: #fff; --line: #d8dee4; --link: #0550ae;
  --passed: #a9e0b5; --unsupported: #e6e9ed; --failed: #f79c94; --known: #f6dd9b;
}
@media (prefers-color-scheme: dark) {
  :root {
    --text: #e6edf3; --muted: #9da7b1; --page: #0d1117; --line: #30363d; --link: #79c0ff;
    --passed: #1c5a31; --unsupported: #2a3039; --failed: #98302b; --known: #66500f;
  }
}
[hidden] { display: none !important; }
body {
  max-width: 76rem; margin: 1.5rem auto; padding: 0 1rem; color: var(--text);
  background: var(--page); font: 14px/1.45 system-ui, sans-serif;
}
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 1.6rem 0 .2rem; font-size: 1.15rem; }
p { margin: .3rem 0; }
p, small, dt, label { color: var(--muted); }
a { color: var(--link); }
.scroll { overflow-x: auto; }
table { border-spacing: 3px; font-variant-numeric: tabular-nums; }
th { max-width: 20rem; padding: .15rem .4rem; font-weight: 600; overflow-wrap: break-word; }
tbody th { padding-left: 0; text-align: left; }
small { font-weight: 400; }
td { padding: 0; }
td.outcome { max-width: 24rem; padding-left: .5rem; overflow-wrap: break-word; }
td button {
  width: 100%; min-width: 5rem; padding: .25rem .4rem; border: 0; border-radius: 4px;
  color: inherit; font: inherit; cursor: pointer;
  background: linear-gradient(90deg, var(--passed) var(--p), var(--unsupported) 0 var(--u),
                              var(--failed) 0);
}
td button:hover { outline: 2px solid var(--link); }
td button.failing { font-weight: 700; }
.tag { padding: .05rem .45rem; border-radius: 4px; color: var(--text); white-space: nowrap; }
.tag.pass { background: var(--passed); }
.tag.unsupported { background: var(--unsupported); }
.tag.failure, .tag.unexpected-pass { background: var(--failed); }
.tag.known-failure, .tag.tolerated { background: var(--known); }
form { display: flex; flex-wrap: wrap; gap: .5rem .8rem; align-items: end; margin: .5rem 0; }
label { display: grid; }
select, input, form button { max-width: 13rem; font: inherit; }
#results { min-height: 60vh; }
#results > * { padding: .3rem 0; border-top: 1px solid var(--line); overflow-wrap: anywhere; }
#results > div { padding-left: 1rem; }
#unconfirmed, .log { margin-top: 1rem; }
#causes .scroll, pre { max-height: 26rem; overflow: auto; }
#causes button { min-width: 3rem; background: var(--unsupported); }
#causes th { padding: 0 .4rem; white-space: nowrap; }
#causes code { overflow-wrap: anywhere; }
#earlier { max-width: 18rem; }
.was { margin-left: .5rem; font-style: italic; }
summary { cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; margin: .5rem 1rem; }
dd { margin: 0; white-space: pre-wrap; }
)css";

/// Each filter is a form field, whose name is also a parameter in the URL's fragment and a `data-`
/// attribute of the results and of the cells that set it. The page defines `severity`.
inline constexpr std::string_view html_script = R"js(
const form = document.getElementById("filters");
const results = [...document.getElementById("results").children];
const fields = ["driver", "format", "level", "feature", "writer", "cause"];
const readFilters = () => Object.fromEntries(new FormData(form));
form.reset();
const defaults = readFilters();

function setFilters(wanted) {
  for (const name of Object.keys(defaults)) {
    const field = form.elements[name];
    const value = wanted[name] ?? defaults[name];
    // A link from another run may name what this run lacks, and must then match nothing.
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(value, value));
    }
    field.value = value;
  }
  applyFilters();
}

function hasVerdict({ verdict, standing }, wanted) {
  if (wanted === "failures") return standing !== "fine";
  if (wanted === "failing") return standing === "failure" || standing === "unexpected-pass";
  return wanted === "" || verdict === wanted;
}

function hasTrend({ trend }, wanted) {
  if (wanted === "changed") return trend === "worse" || trend === "better";
  return wanted === "" || trend === wanted;
}

function applyFilters() {
  const wanted = readFilters();
  const text = wanted.text.toLowerCase();
  let shown = 0;
  for (const result of results) {
    result.hidden = !(
      hasVerdict(result.dataset, wanted.verdict) &&
      hasTrend(result.dataset, wanted.trend) &&
      fields.every((name) => wanted[name] === "" || wanted[name] === result.dataset[name]) &&
      (text === "" || result.textContent.toLowerCase().includes(text))
    );
    if (!result.hidden) shown += 1;
  }
  const note = wanted.cause === "" ? "" : ", with one cause; Reset lists the others";
  document.getElementById("count").textContent = `${shown} of ${results.length} results${note}`;
  const query = new URLSearchParams(
    Object.entries(wanted).filter(([name, value]) => value !== defaults[name]),
  ).toString();
  history.replaceState(null, "", location.href.split("#")[0] + (query && `#${query}`));
}

function followUrl() {
  const hasFilters = location.hash !== "";
  setFilters(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  if (hasFilters) form.scrollIntoView();
}

function trendOf(before, now) {
  if (before === undefined) return "new";
  if (before === now) return "same";
  return severity[now] < severity[before] ? "better" : "worse";
}

// `earlierVerdict` takes the data of a result.
function compare(name, earlierVerdict) {
  const counts = { worse: 0, better: 0, same: 0, new: 0 };
  for (const result of results) {
    const before = earlierVerdict(result.dataset);
    const trend = trendOf(before, result.dataset.verdict);
    result.dataset.trend = trend;
    counts[trend] += 1;
    result.querySelector(".was")?.remove();
    if (!hasTrend(result.dataset, "changed")) continue;
    const note = document.createElement("span");
    note.className = "was";
    note.textContent = `${trend}: was ${before}`;
    (result.querySelector("summary") ?? result).append(note);
  }
  const summary = Object.entries(counts).map(([trend, count]) => `${count} ${trend}`).join(", ");
  document.getElementById("compared").textContent = `Compared with ${name}: ${summary}.`;
}

// Drivers are matched as --baseline matches them: by name, unless each run has only one.
function parseReport(text) {
  const drivers = new Map();
  for (const { driver, case: id, verdict } of JSON.parse(text).results) {
    if (!Object.hasOwn(severity, verdict)) throw new Error(`${verdict} is no verdict`);
    if (!drivers.has(driver)) drivers.set(driver, new Map());
    drivers.get(driver).set(id, verdict);
  }
  const own = new Set(results.map((result) => result.dataset.driver));
  const only = own.size === 1 && drivers.size === 1 ? [...drivers.values()][0] : undefined;
  return (data) => (only ?? drivers.get(data.driver))?.get(data.case);
}

async function compareWithFile(file) {
  try {
    compare(file.name, parseReport(await file.text()));
    if (readFilters().trend === "") setFilters({ verdict: "", trend: "changed" });
    else applyFilters();
  } catch (error) {
    document.getElementById("compared").textContent =
      `${file.name} is not a report of omnizarr conform: ${error.message}`;
  }
}

for (const cell of document.querySelectorAll("td button")) {
  cell.addEventListener("click", () => {
    setFilters({ ...cell.dataset, verdict: cell.classList.contains("failing") ? "failures" : "" });
    form.scrollIntoView();
  });
}
document.getElementById("earlier").addEventListener("change", ({ target }) => {
  if (target.files.length) compareWithFile(target.files[0]);
});
form.addEventListener("input", ({ target }) => {
  // By default only failures are listed, which would hide every case that now passes.
  if (target.name === "trend") form.elements.verdict.value = "";
  applyFilters();
});
form.addEventListener("reset", () => setTimeout(applyFilters));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", followUrl);
form.hidden = false;
if (results.some((result) => result.dataset.before)) compare("the baseline", (data) => data.before);
followUrl();
)js";

}  // namespace omnizarr::conformance
