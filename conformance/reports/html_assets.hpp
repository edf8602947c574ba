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
#unconfirmed { margin-top: 1rem; }
summary { cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; margin: .5rem 1rem; }
dd { margin: 0; white-space: pre-wrap; }
)css";

/// Each filter is a form field whose name is also a `data-` attribute of the results, and of the
/// cells that set it.
inline constexpr std::string_view html_script = R"js(
const form = document.getElementById("filters");
const results = [...document.getElementById("results").children];
const fields = ["driver", "level", "feature", "writer"];

function hasVerdict(result, wanted) {
  const { verdict, standing } = result.dataset;
  if (wanted === "failures") return standing !== "fine";
  if (wanted === "failing") return standing === "failure" || standing === "unexpected-pass";
  return wanted === "" || verdict === wanted;
}

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(form));
  const text = wanted.text.toLowerCase();
  let shown = 0;
  for (const result of results) {
    result.hidden = !(
      hasVerdict(result, wanted.verdict) &&
      fields.every((name) => wanted[name] === "" || wanted[name] === result.dataset[name]) &&
      (text === "" || result.textContent.toLowerCase().includes(text))
    );
    if (!result.hidden) shown += 1;
  }
  document.getElementById("count").textContent = `${shown} of ${results.length} results`;
}

for (const cell of document.querySelectorAll("td button")) {
  cell.addEventListener("click", () => {
    for (const name of fields) form.elements[name].value = cell.dataset[name] ?? "";
    form.elements.verdict.value = cell.classList.contains("failing") ? "failures" : "";
    form.elements.text.value = "";
    applyFilters();
    form.scrollIntoView();
  });
}
form.addEventListener("input", applyFilters);
form.addEventListener("reset", () => setTimeout(applyFilters));
form.addEventListener("submit", (event) => event.preventDefault());
form.hidden = false;
applyFilters();
)js";

}  // namespace omnizarr::conformance
