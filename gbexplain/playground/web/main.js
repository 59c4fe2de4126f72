// The state, the changes that a visitor makes to it, and the redrawing that follows.
let state = stateInAddress();
let shown = given.shown;
let before = ""; // the state that "what changed" starts from
let isMidChange = false; // a slider is still held, or a cell is still being typed
let wantsEntry = false; // in the browser's history, once the link is known
let isWaiting = false; // a redraw is in the queue, and will take the state as it is by then
let lastEdit = null; // the number of the file that the cells on the page were last saved as
let afterDrawing = null;

function ask(what, more = {}) {
  return python.ask(() => ({ do: what, state: `${state}`, held: held.of(`${state}`), ...more }));
}

// `edit` changes the fields. A new problem is other numbers, and not another look at the same ones.
function change(edit, { isFinal = true, isNewProblem = false, then = null } = {}) {
  const old = `${state}`;
  edit(state);
  if (`${state}` === old) {
    isMidChange &&= !isFinal;
    return then?.();
  }
  if (!isMidChange) {
    wantsEntry = true;
    if (isNewProblem && !shown.fault) {
      before = old;
      lesson.remember();
    }
  }
  if (isNewProblem) for (const name of ["typed", "got", "key"]) state.delete(name);
  if (state.get(`held.${given.edited}`) !== new URLSearchParams(old).get(`held.${given.edited}`)) {
    lastEdit = state.get(`held.${given.edited}`);
  }
  isMidChange = !isFinal;
  afterDrawing = then ?? afterDrawing;
  redraw();
}

// To another table or model, which has nothing to compare with.
function goTo(fields, isFromHistory = false) {
  state = fields;
  before = "";
  lastEdit = null;
  isMidChange = false;
  wantsEntry = !isFromHistory;
  lesson.forget();
  if (document.activeElement.matches("input:not([type=range], [type=file]), textarea")) document.activeElement.blur();
  redraw();
}

function setOption(control, value, isFinal) {
  change((fields) => {
    setField(fields, control.name, value);
    for (const name of control.clears) fields.delete(name);
  }, { isFinal, isNewProblem: true });
}

function setForced(fields, splits) {
  setField(fields, "force", splits);
  setField(fields, "no_force", !splits.length && shown.has_own_forces ? "true" : "");
}

function askWhy(got, key) {
  const then = () => { if (got.trim()) byId("why").focus(); };
  change((fields) => { setField(fields, "got", got.trim()); setField(fields, "key", got.trim() && key); }, { then });
}

async function redraw() {
  if (isWaiting) return;
  isWaiting = true;
  document.body.dataset.busy = "true";
  let asked;
  try {
    const reply = await python.ask(() => {
      isWaiting = false;
      asked = `${state}`;
      return { do: "view", state: asked, before, held: held.of(asked, before), open: lesson.openKeys() };
    });
    await draw(reply, { isLatest: asked === `${state}` });
  } catch (error) {
    const isCancelled = error instanceof Cancelled;
    showFault({ message: isCancelled ? "Cancelled. Change a setting, or go back, to start again." : error.message });
    shown = { ...shown, fault: {} };
    if (wantsEntry) setAddress(`${state}`);
  }
  if (!isWaiting) document.body.dataset.busy = "false";
}

function setAddress(link) {
  if (wantsEntry) history.pushState(null, "", `#${link}`);
  else if (location.hash && location.hash !== `#${link}`) replaceAddressSoon(link);
  wantsEntry = false;
  held.keep(link);
}

// Browsers limit how often the address may change, and a slider would pass that limit.
let addressTimer;
function replaceAddressSoon(link) {
  const address = location.hash;
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    if (location.hash !== address || link !== shown.link) return;
    history.replaceState(null, "", `#${link}`);
    held.keep(link);
  }, isMidChange ? 350 : 0);
}

async function draw(reply, { isLatest = true, isFirst = false }) {
  shown = reply;
  const tab = state.get("tab") ?? "";
  if (isLatest) {
    if (!isFirst) setAddress(reply.link);
    controls.draw(reply.controls, state);
    sheet.take(reply.sheet, lastEdit !== null && lastEdit === state.get(`held.${given.edited}`));
    drawFiles(reply);
    showFault(reply.fault);
  }
  if (reply.fault) return;
  document.body.dataset.tab = tab;
  document.body.classList.toggle("no-picture", !reply.axes);
  document.title = `${reply.title} · gbexplain playground`;
  byId("title").textContent = reply.title;
  for (const button of byId("tabs").children) button.ariaPressed = String(button.value === tab);
  byId("notes").replaceChildren(...reply.notes.map((note) => make("li", { textContent: note })));
  byId("answering").hidden = !reply.takes_answers;
  if (isLatest) drawChoices(reply);
  drawCommands(reply);
  await lesson.draw(reply, { isPractice: tab === "practice", isFirst });
  byId("forget-why").hidden = !reply.html.why;
  if (!isLatest) return;
  if (!isMidChange && !isFirst) announce(byId("changes").innerText || reply.title);
  afterDrawing?.();
  afterDrawing = null;
}

const announce = (words) => { byId("said").textContent = words; };

function putAside(isOutdated) {
  for (const part of document.querySelectorAll(".worked-out")) part.inert = isOutdated;
}

// The message stands beside its cause. The numbers are of an earlier state, so they are put aside.
function showFault(fault) {
  const message = byId("fault");
  for (const input of document.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  }
  putAside(Boolean(fault));
  message.hidden = !fault;
  if (!fault) return;
  const input = fault.cell ? sheet.show(...fault.cell) : byId(`set-${fault.control}`);
  const others = { table: "cells-fault", force: "forced-fault" };
  const isKnob = input?.closest("#controls-knobs");
  const place = isKnob ? byId("knobs-fault") : input?.closest("#controls-picture") ? null : input?.closest(".control");
  (place ?? byId(others[fault.control] ?? "general-fault")).append(message);
  message.textContent = fault.message;
  input?.setAttribute("aria-invalid", "true");
  input?.setAttribute("aria-errormessage", message.id);
  reveal(message);
  message.scrollIntoView({ block: "nearest" });
}

// For a request that leaves the page as it was.
function complain(error) {
  if (error instanceof Cancelled) return;
  byId("complaint").textContent = error.message;
  byId("complaint").scrollIntoView({ block: "nearest" });
}

function chip(text, remove) {
  const item = make("li");
  const button = make("button", { textContent: "×", ariaLabel: `Remove ${text}`, onclick: remove });
  item.append(make("span", { textContent: text }), button);
  return item;
}

function drawFiles(reply) {
  const data = state.get("data") ?? "";
  const isOwn = state.has(`text.${data}`) || state.has(`held.${data}`);
  const examples = Object.entries(given.examples);
  fillChoices(byId("example"), [...(isOwn || !data ? [["", data || "No table"]] : []), ...examples], isOwn ? "" : data);
  byId("save-table").hidden = !isOwn;
  byId("complaint").textContent = "";
  const roles = { model: "Model", test: "Test rows", data: "Table" };
  const removable = Object.keys(roles).filter((role) => state.has(role) && (role !== "data" || state.has("model")));
  byId("files").replaceChildren(...removable.map((role) => chip(`${roles[role]}: ${state.get(role)}`, () => {
    const fields = new URLSearchParams(state);
    removeFile(fields, role);
    const rest = [...fields].filter(([name]) => role !== "model" || !/^(tab|categories|goal|row\..*)$/.test(name));
    goTo(new URLSearchParams(fields.has("data") || fields.has("model") ? rest : "data=house.csv"));
  })));
  byId("forced").replaceChildren(...reply.forced.map((split) => chip(`Forced: ${split}`, () => {
    change((fields) => setForced(fields, reply.forced.filter((x) => x !== split)), { isNewProblem: true });
  })));
}

function drawChoices({ axes, iteration, iterations, row }) {
  const slider = byId("iteration");
  slider.max = iterations;
  slider.value = iteration;
  byId("iteration-words").textContent = slider.ariaValueText = `${iteration} of ${iterations}`;
  byId("stepping").hidden = iterations === 1;
  dim(byId("earlier"), iteration === 1);
  dim(byId("later"), iteration === iterations);
  for (const id of ["got", "goal"]) if (document.activeElement !== byId(id)) byId(id).value = state.get(id) ?? "";
  drawRow(row);
  if (!axes) return;
  const named = (names) => names.map((name) => [name, name]);
  fillChoices(byId("across"), named(axes.features), axes.across);
  fillChoices(byId("up"), [["", "nothing else"], ...named(axes.features.filter((x) => x !== axes.across))], axes.up);
  fillChoices(byId("class"), named(axes.classes), axes.shown_class);
  byId("across").parentElement.hidden = byId("up").parentElement.hidden = axes.features.length < 2;
  byId("class").parentElement.hidden = !axes.classes.length;
}

function drawRow(row) {
  const form = byId("row");
  const names = JSON.stringify(row.map(({ name, categories }) => [name, categories]));
  if (form.dataset.names !== names) {
    form.dataset.names = names;
    form.replaceChildren(...row.map(({ name, categories }, i) => {
      const label = make("label", { textContent: name });
      const input = make("input", { autocomplete: "off", spellcheck: false, placeholder: "missing" });
      const list = make("datalist", { id: `categories-${i}` });
      list.append(...categories.map((category) => new Option(category)));
      if (categories.length) input.setAttribute("list", list.id);
      onTyping(input, (isFinal) => change((fields) => {
        form.querySelectorAll("input").forEach((each, j) => fields.set(`row.${row[j].name}`, each.value));
      }, { isFinal }));
      label.append(input, list);
      return label;
    }));
  }
  form.querySelectorAll("input").forEach((input, i) => {
    if (document.activeElement !== input) input.value = row[i].value;
  });
}

function drawCommands({ commands }) {
  byId("commands").replaceChildren(...Object.entries(commands).map(([command, line]) => {
    const item = make("li");
    const copier = make("button", { textContent: "Copy", ariaLabel: `Copy the ${command} command` });
    copier.onclick = () => copy(line, "The command is copied.");
    const saver = (textContent, format) => make("button", {
      textContent,
      ariaLabel: `${textContent} of ${command}`,
      onclick: () => ask("save", { command, format }).then(({ text }) => saveAs(`${command}.${format}`, text), complain),
    });
    item.append(make("code", { textContent: line }), copier);
    if (command !== "practice") item.append(saver("Save the report", "html"), saver("Save the JSON", "json"));
    return item;
  }));
}

async function copy(text, done) {
  const note = byId("copied");
  try {
    await navigator.clipboard.writeText(text);
    note.textContent = done;
  } catch {
    note.textContent = `This browser does not let the page copy. Select this instead: ${text}`;
  }
  note.scrollIntoView({ block: "nearest" });
}

async function openFiles(files) {
  document.body.dataset.busy = "true";
  const numbers = Object.create(null);
  const sizes = Object.create(null);
  try {
    for (const file of files) {
      sizes[file.name] = file.size;
      if (file.size <= given.largest) numbers[file.name] = held.add(new Uint8Array(await file.arrayBuffer()));
    }
    const every = { ...held.of(`${state}`), ...held.among(Object.values(numbers)) };
    goTo(new URLSearchParams((await ask("drop", { numbers, sizes, held: every })).state));
  } catch (error) {
    complain(error);
    document.body.dataset.busy = String(isWaiting);
  }
}

const openText = (text) => openFiles([new File([text], "pasted.csv")]);

function typeAnswer(line) {
  const then = () => {
    byId("answer").value = "";
    byId("answering").scrollIntoView({ block: "nearest" });
    announce(byId("lesson").lastElementChild.innerText);
  };
  isMidChange = state.has("typed"); // Back leaves the exercise, and does not take back an answer
  change((fields) => fields.append("typed", line), { then });
}

function goToIteration(number, isFinal = true) {
  const within = Math.max(1, Math.min(number, shown.iterations));
  change((fields) => { fields.set("iteration", within); fields.delete("typed"); }, { isFinal });
}

byId("example").onchange = ({ target }) => target.value && goTo(new URLSearchParams({ data: target.value }));
byId("open").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => { openFiles([...target.files]); target.value = ""; };
byId("paste").onchange = ({ target }) => { if (target.value.trim()) openText(target.value); target.value = ""; };
byId("save-table").onclick = () => {
  const name = state.get("data");
  saveAs(name, state.get(`text.${name}`) ?? held.bytes(state.get(`held.${name}`)));
};
byId("copy-link").onclick = () => {
  const caveats = [
    shown.is_link_whole ? "" : " It has only the settings, as a file is too large for a link. Send the file too.",
    given.worker ? "" : " It works on this machine. Elsewhere, put the part from # on after any playground's address.",
  ];
  copy(`${location.href.split("#")[0]}#${shown.link}`, `The link is copied.${caveats.join("")}`);
};
byId("copied").onclick = ({ target }) => { if (getSelection().isCollapsed) target.textContent = ""; };
for (const button of byId("tabs").children) {
  button.onclick = () => change((fields) => {
    setField(fields, "tab", button.value);
    for (const name of ["got", "key"]) fields.delete(name);
  });
}
for (const id of ["across", "up", "class"]) {
  byId(id).onchange = () => change((fields) => {
    if (id === "across" && byId("up").value === "") fields.set("up", "");
    fields.set(id, byId(id).value);
  });
}
byId("iteration").oninput = ({ target }) => goToIteration(target.value, false);
byId("iteration").onchange = ({ target }) => goToIteration(target.value);
byId("earlier").onclick = () => goToIteration(Number(byId("iteration").value) - 1);
byId("later").onclick = () => goToIteration(Number(byId("iteration").value) + 1);
byId("different").onsubmit = (event) => { event.preventDefault(); askWhy(byId("got").value, ""); };
byId("forget-why").onclick = () => { askWhy("", ""); byId("got").value = ""; byId("got").focus(); };
byId("answering").onsubmit = (event) => {
  event.preventDefault();
  if (document.body.dataset.busy !== "true") typeAnswer(event.submitter?.value || byId("answer").value);
};
byId("again").onclick = () => change((fields) => fields.delete("typed"));
byId("skip").onclick = () => byId("results").focus();
onTyping(byId("goal"), (isFinal) => change((fields) => setField(fields, "goal", byId("goal").value.trim()), { isFinal }));

// Several cells replace the table. One cell, or an answer of several numbers, is ordinary typing.
document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const isElsewhere = event.target.matches?.("input, textarea") && !event.target.closest("#grid, #paste");
  if (isElsewhere || !(text.trim().includes("\n") || event.clipboardData.files.length && !text)) return;
  event.preventDefault();
  if (text) openText(text);
  else openFiles([...event.clipboardData.files]);
});
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});
new ResizeObserver(() => document.body.style.setProperty("--knobs", `${byId("knobs").offsetHeight}px`)).observe(byId("knobs"));
addEventListener("popstate", () => goTo(stateInAddress(), true));

// The first page came ready made. A link's page has to wait for Python.
const linked = state;
state = new URLSearchParams(given.state);
draw(given.shown, { isFirst: true });
state = linked;
putAside(`${state}` !== `${new URLSearchParams(given.state)}`);
redraw();
