// Putting one of Python's replies on the page.
// Tables that are no examples stay in the menu: the site's own, and any that another has replaced.
const earlierTables = [new URLSearchParams(given.state)].filter((fields) => hasOwnTable(fields) || fields.has("model"));

async function draw(reply, { isLatest = true, isFirst = false }) {
  shown = reply;
  const tab = new URLSearchParams(drawn).get("tab") ?? "";
  if (isLatest) {
    controls.draw(reply.controls, state);
    sheet.take(reply.sheet);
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
}

const announce = (words) => { byId("said").textContent = words; };

function putAside(isOutdated) {
  for (const part of document.querySelectorAll(".worked-out")) part.inert = isOutdated;
}

// The message stands beside its cause. The numbers are of an earlier state, so they are put aside.
const message = byId("fault"); // which may leave the page along with a control
function showFault(fault) {
  for (const input of document.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  }
  putAside(Boolean(fault));
  message.hidden = !fault;
  if (!fault) return byId("general-fault").append(message);
  const input = fault.cell ? sheet.show(...fault.cell) : byId(`set-${fault.control}`);
  const others = { table: "cells-fault", force: "forced-fault" };
  const place = input?.closest("#controls-knobs") ? byId("knobs-fault") : input?.closest(".control");
  (place ?? byId(others[fault.control] ?? "general-fault")).append(message);
  const pieces = fault.message.split(/(--algo \w+(?= to)|--[a-z][a-z0-9-]*(?: '[^']*')?)/);
  message.replaceChildren(...pieces.map((text, i) => (i % 2 && flagButton(text)) || text));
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
  const button = make("button", { textContent: "×", ariaLabel: `Remove ${text}` });
  button.onclick = () => {
    remove();
    afterDrawing = () => byId("results").focus({ preventScroll: true });
  };
  item.append(make("span", { textContent: text }), button);
  return item;
}

function drawFiles(reply) {
  const data = state.get("data") ?? "";
  const isOwn = hasOwnTable(state);
  const own = isOwn || !data ? [["", data || "No table"]] : [];
  const earlier = earlierTables.map((fields, i) => [`#${i}`, `${i + 1}. ${fields.get("data") ?? fields.get("model")}`]);
  fillChoices(byId("example"), [...own, ...Object.entries(given.examples), ...earlier], isOwn ? "" : data);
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

// The buttons stay in place, since a click that ends some typing also starts a redraw.
function drawCommands({ commands }) {
  const list = byId("commands");
  const names = Object.keys(commands);
  if (list.dataset.names !== `${names}`) list.replaceChildren(...names.map(commandItem));
  list.dataset.names = names;
  list.querySelectorAll("code").forEach((code, i) => { code.textContent = commands[names[i]]; });
}

function commandItem(command) {
  const item = make("li");
  const line = make("code");
  const copier = make("button", { textContent: "Copy", ariaLabel: `Copy the ${command} command` });
  copier.onclick = () => python.whenIdle().then(() => copy(line.textContent, "The command is copied."));
  const saver = (textContent, format) => make("button", {
    textContent,
    ariaLabel: `${textContent} of ${command}`,
    onclick: () => ask("save", { command, format }).then(({ text }) => saveAs(`${command}.${format}`, text), complain),
  });
  item.append(line, copier);
  if (command !== "practice") item.append(saver("Save the report", "html"), saver("Save the JSON", "json"));
  return item;
}
