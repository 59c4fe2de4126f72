// The controls that Python describes. Each keeps its element, so a redraw loses no focus or typing.
const GROUPS = { Model: "The model", Data: "Reading the table", View: "How much is shown" };

// Calls `act(false)` in each pause of the typing, and `act(true)` when it is over.
let typingPause;
const stopTyping = () => clearTimeout(typingPause);
function onTyping(input, act) {
  input.addEventListener("input", () => { stopTyping(); typingPause = setTimeout(() => act(false), 450); });
  input.addEventListener("change", () => { stopTyping(); act(true); });
}

function fillChoices(select, choices, value) {
  const all = choices.some(([each]) => each === value) ? choices : [[value, value], ...choices];
  if (select.dataset.choices !== JSON.stringify(all)) {
    select.dataset.choices = JSON.stringify(all);
    select.replaceChildren(...all.map(([each, text]) => new Option(text, each)));
  }
  select.value = value;
}

// Puts these elements in this order, and leaves alone those that are in place.
function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

const controls = (() => {
  const made = new Map();
  const described = new Map();

  function build({ name, kind, label, flag, help, place }) {
    const tag = { choice: "select", lines: "textarea" }[kind] ?? "input";
    const input = make(tag, { id: `set-${name}`, autocomplete: "off", spellcheck: false });
    const about = make("small", { id: `about-${name}`, textContent: help, hidden: !(place in GROUPS) });
    const box = make("div", { className: `control ${kind}`, title: place in GROUPS ? "" : `${flag}: ${help}` });
    const set = (value, isFinal) => setOption(described.get(name), value, isFinal);
    input.setAttribute("aria-describedby", about.id);
    box.append(make("label", { htmlFor: input.id, textContent: label }), input);
    if (kind === "switch") {
      input.type = "checkbox";
      input.onchange = () => set(String(input.checked), true);
    } else if (kind === "choice") {
      input.onchange = () => set(input.value, true);
    } else {
      onTyping(input, (isFinal) => set(input.value.split("\n").map((line) => line.trim()), isFinal));
    }
    if (kind === "slider") {
      const slider = make("input", { type: "range", id: `slide-${name}`, ariaLabel: `${label} slider` });
      const slide = (isFinal) => {
        input.value = slider.ariaValueText = slider.stops[slider.value];
        slider.isHeld = !isFinal;
        set(input.value, isFinal);
      };
      slider.oninput = () => slide(false);
      slider.onchange = () => slide(true);
      input.inputMode = "decimal";
      box.append(slider);
    }
    box.append(about);
    return box;
  }

  function update(box, { name, kind, value, choices, titles, place, is_set }, fields) {
    const input = box.querySelector(":is(input, select, textarea)");
    const typed = is_set ? fields.getAll(name).join("\n") : "";
    if (kind === "switch") {
      input.checked = (typed || value) === "true";
    } else if (kind === "choice") {
      const last = choices.includes(input.value) ? input.value : ""; // if there is no run to say
      const unset = place in GROUPS ? [["", value && !typed ? `default (${value})` : "default"]] : [];
      fillChoices(input, [...unset, ...choices.map((x) => [x, Object.hasOwn(titles, x) ? titles[x] : x])], unset.length ? typed : value || typed || last);
    } else if (document.activeElement !== input) {
      input.value = typed || (kind === "slider" ? value : "");
    }
    input.placeholder = value || (kind === "slider" ? "none" : "");
    const slider = box.querySelector("[type=range]");
    if (slider && !slider.isHeld) {
      slider.stops = choices;
      slider.max = choices.length - 1;
      slider.value = Math.max(0, choices.indexOf(value));
      slider.ariaValueText = value || "no limit";
    }
  }

  return {
    draw(all, fields) {
      const places = new Map(["knobs", "table", "picture", ...Object.keys(GROUPS)].map((x) => [x, []]));
      described.clear();
      for (const control of all) {
        const id = `${control.name} ${control.kind} ${control.place}`;
        described.set(control.name, control);
        if (!made.has(id)) made.set(id, build(control));
        update(made.get(id), control, fields);
        places.get(control.place).push(made.get(id));
      }
      for (const [place, boxes] of places) {
        arrange(byId(`controls-${place}`), boxes);
        if (place in GROUPS) byId(`controls-${place}`).parentElement.hidden = !boxes.length;
      }
      const count = all.filter((x) => x.place in GROUPS && x.name !== "header" && x.is_set).length;
      byId("more-count").textContent = count ? `(${count} set)` : "";
    },
    withFlag: (flag) => [...described.values()].find((control) => control.flag === flag.replace(/^--no-/, "--")),
  };
})();

// Flags that the page suggests set themselves. One that lacks its value leads to its control.
function flagButton(text) {
  const settings = text.split(/ (?=--)/).map((each) => each.match(/^(--\S+)(?: '([^']*)'| (\S+))?$/));
  if (!settings.every((setting) => setting && controls.withFlag(setting[1]))) return null;
  const button = make("button", { type: "button", className: "flag" });
  button.append(make("code", { textContent: text }));
  button.onclick = () => {
    const values = settings.map(([, flag, quoted, plain]) => [controls.withFlag(flag), quoted ?? plain]);
    const [control, value] = values[0];
    const input = byId(`set-${control.name}`);
    if (value === undefined && control.kind !== "switch") {
      reveal(input);
      return input.focus();
    }
    const then = () => byId("results").focus({ preventScroll: true });
    change((fields) => values.forEach(([{ name }, each]) => fields.set(name, each ?? "true")), { isNewProblem: true, then });
  };
  return button;
}

function reveal(element) {
  for (let above = element; above; above = above.parentElement) if (above.matches("details")) above.open = true;
}
