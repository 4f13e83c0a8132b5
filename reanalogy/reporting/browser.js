// The report's table of samples, from the data that browser.py packs.
// Samples are hostile: their text goes in only as text nodes, and never as markup.
"use strict";

const PAGE_SIZE = 50;
const MENUS = ["model", "method", "setting", "cause"];
const UNPRINTABLE = /((?:(?! )[\p{C}\p{Z}])+)/u;

const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function escapeCharacter(character) {
  const named = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
  return named ?? `\\u{${character.codePointAt(0).toString(16)}}`;
}

// Returns text and <i> nodes, so that a newline looks unlike a backslash and an n.
function visible(text) {
  return text
    .split(UNPRINTABLE)
    .map((part, at) => (at % 2 ? element("i", [...part].map(escapeCharacter).join("")) : part));
}

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Returns a test of a sample's number. `accepts` runs only once for each distinct value.
function testOf({ values, index }, accepts) {
  const accepted = values.map((lines) => lines.some(accepts));
  return (sample) => accepted[index[sample]];
}

function browse(columns) {
  const names = Object.keys(columns);
  const texts = names.filter((name) => !MENUS.includes(name));
  const all = Array.from(columns.model.index.keys());
  const choices = {};
  let found = all;
  let first = 0;

  function cell(name, sample) {
    const { values, index } = columns[name];
    const tag = MENUS.includes(name) ? "span" : "code";
    const lines = values[index[sample]].map((line) => element("div", element(tag, ...visible(line))));
    const box = element("div", element("div", ...lines));
    box.className = `long ${name}`;
    return element("td", box);
  }

  function show(start) {
    first = start;
    const page = found.slice(first, first + PAGE_SIZE);
    const header = element("tr", ...names.map((name) => element("th", name)));
    const rows = page.map((sample) => element("tr", ...names.map((name) => cell(name, sample))));
    byId("sample-table").replaceChildren(header, ...rows);
    const [from, to, total] = [first + 1, first + page.length, found.length].map((n) => n.toLocaleString("en"));
    byId("count").textContent = page.length ? `${from} to ${to} of ${total}` : "No sample matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE_SIZE >= found.length;
  }

  function filter() {
    found = all;
    for (const name of MENUS) {
      const chosen = choices[name][byId(name).selectedIndex - 1];
      if (chosen !== undefined) found = found.filter(testOf(columns[name], (line) => line === chosen));
    }
    const wanted = byId("text").value;
    if (wanted) {
      const tests = texts.map((name) => testOf(columns[name], (line) => line.includes(wanted)));
      found = found.filter((sample) => tests.some((test) => test(sample)));
    }
    show(0);
  }

  const collator = new Intl.Collator("en", { numeric: true });
  for (const name of MENUS) {
    choices[name] = [...new Set(columns[name].values.flat())].sort(collator.compare);
    byId(name).append(...choices[name].map((choice) => element("option", ...visible(choice))));
  }
  byId("filters").addEventListener("input", filter);
  byId("previous").addEventListener("click", () => show(first - PAGE_SIZE));
  byId("next").addEventListener("click", () => show(first + PAGE_SIZE));
  filter();
}

unpack(byId("packed").textContent).then(browse);
