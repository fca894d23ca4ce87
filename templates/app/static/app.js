// Sends forms without leaving the page, so that a failure keeps what was typed, and follows background work.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const progress = one("#progress");
const error = one("#error");
let working = false;
let typed = false;

async function ask(url, body) {
  try {
    return await (await fetch(url, body && { method: "POST", body })).json();
  } catch {
    return { error: document.body.dataset.offline };
  }
}

// Polls until the work has ended. The server holds each request for a moment.
async function follow(answer) {
  while (answer.step) {
    progress.hidden = false;
    const status = one("[role=status]", progress);
    if (status.textContent !== answer.step) status.textContent = answer.step;
    answer = await ask(one("main").dataset.project + "status");
  }
  progress.hidden = true;
  return answer;
}

function fail(text) {
  error.hidden = false;
  one("span", error).textContent = text;
}

// Another page is loaded. The same page is redrawn in place, to keep the scroll position and the focus.
async function show(address, focus) {
  const url = new URL(address, location);
  if (url.pathname !== location.pathname) return location.assign(url);
  one("main").ariaBusy = "true";
  const html = await fetch(url).then((response) => response.text(), () => "");
  const main = one("main", new DOMParser().parseFromString(html, "text/html"));
  one("main").ariaBusy = "false";
  if (!main) return fail(document.body.dataset.offline);
  one("main").replaceWith(main);
  history.replaceState(null, "", url);
  const target = document.getElementById(url.hash.slice(1) || focus);
  (target && !target.disabled ? target : main).focus({ preventScroll: true });
  const top = target?.getBoundingClientRect().top;
  if (top < -150 || top > innerHeight - 150) target.scrollIntoView();
  prepare();
}

function showQuery(answer) {
  const query = one("#query");
  query.hidden = false;
  one("p", query).textContent = answer.notes;
  one("pre", query).textContent = answer.text;
  one("a", query).href = URL.createObjectURL(new Blob([answer.text + "\n"]));
  one("pre", query).focus();
}

// Fills a list or a set of tick boxes with the values of the column that a menu names.
function offerValues(box) {
  const form = box.closest("form");
  const name = box.dataset.valuesOf;
  const column = (document.getElementById(name) ?? one(`select[name=${name}]`, form)).value;
  if (box.dataset.column === column) return;
  const ticked = box.dataset.column === undefined ? JSON.parse(box.dataset.ticked ?? "[]") : [];
  const known = new Map(Object.entries(JSON.parse(form.dataset.values))).get(column) ?? [];
  const values = [...new Set([...known, ...ticked])];
  box.dataset.column = column;
  if (box.matches("datalist")) return box.replaceChildren(...values.map((value) => new Option(value)));
  box.hidden = !values.length;
  box.replaceChildren(one("legend", box), ...values.map((value) => {
    const label = document.createElement("label");
    const tick = { type: "checkbox", name: box.dataset.name, value, checked: ticked.includes(value) };
    label.append(Object.assign(document.createElement("input"), tick), " " + value);
    return label;
  }));
}

function refreshForm() {
  const question = one("[name=question]:checked")?.value;
  for (const part of all("[data-for]")) {
    part.hidden = part.disabled = !part.dataset.for.split(" ").includes(question);
  }
  all("[data-values-of]").forEach(offerValues);
}

async function prepare() {
  typed = false;
  refreshForm();
  const waiting = one("[data-waiting]");
  if (!waiting && !("busy" in one("main").dataset)) return;
  const answer = await follow({ step: one("[role=status]", progress).textContent });
  if (answer.error === document.body.dataset.offline) fail(answer.error);
  else if (waiting) location.reload();
  else if (answer.error) fail(answer.error);
  else if (!typed) show(answer.go);
}

// Shows a job's questions, and gives the answer that is pressed, or nothing.
function pose(questions) {
  const dialog = one("#questions");
  one("div", dialog).innerHTML = questions;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

async function send(url, body) {
  const slow = setTimeout(() => (progress.hidden = false), 400);
  const first = await ask(url, body);
  clearTimeout(slow);
  const answer = await follow(first);
  if (!answer.questions) return answer;
  const pressed = await pose(answer.questions);
  if (!pressed) return {};
  body.append("answer", pressed);
  return send(url, body);
}

document.addEventListener("submit", async (event) => {
  if (event.target.closest("dialog")) return;
  event.preventDefault();
  if (working) return;
  const { target: form, submitter } = event;
  const body = new FormData(form, submitter);
  body.set("revision", one("main").dataset.revision ?? "");
  body.set("page_language", document.documentElement.lang);
  working = error.hidden = true;
  const answer = await send(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), body);
  if (answer.error) fail(answer.error);
  else if (answer.text) showQuery(answer);
  else if (answer.go) await show(answer.go, submitter?.id || (form.closest("#node") ? "node" : ""));
  working = false;
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  error.hidden = true;
  show(link.href, "node");
});

document.addEventListener("change", (event) => {
  typed = true;
  refreshForm();
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

// A file that is dropped anywhere on the first page opens, in place of replacing the page.
document.addEventListener("dragover", (event) => one(".drop") && event.preventDefault());
document.addEventListener("drop", (event) => {
  const input = one(".drop input");
  if (!input || !event.dataTransfer.files.length) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  input.form.requestSubmit();
});

one("button", progress).addEventListener("click", () => {
  const project = one("main").dataset.project;
  if (project) ask(project + "cancel", new FormData());
  else location.reload();
});
one("button", error).addEventListener("click", () => (error.hidden = true));
// A page that comes back from the browser's cache would show an old revision.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname);
prepare();
