// A worksheet that is filled in on the page, and saved as the answer file.
// It knows no answers, so all that it can say of an entry is whether it can be read.
(() => {
  const form = document.getElementById("hand-in");
  const named = form.dataset.student;
  const status = make("p", { role: "status" });
  const who = make("input", { id: "student", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const student = () => named || who.value.trim();
  let entries = new Map(); // what is typed, by key

  // A table is set once for each width of screen, so a key may have several fields.
  const fields = [...document.querySelectorAll("[data-blank]")].map((place, number) => {
    const { blank: key, kind, list, words } = place.dataset;
    const input = make(kind === "prose" ? "textarea" : "input", { autocomplete: "off" });
    if (kind !== "prose") {
      // No numeric keypad, since some have no minus sign.
      Object.assign(input, { autocapitalize: "off", spellcheck: false, enterKeyHint: "next" });
      input.setAttribute("autocorrect", "off");
    }
    const note = make("small", { id: `note${number}`, ariaLive: "polite" });
    const printed = make("span", { className: "printed" }); // a field would cut long text off
    input.setAttribute("aria-label", labelOf(place, key));
    input.setAttribute("aria-describedby", note.id);
    place.append(input, note, printed);
    return { key, kind, list, words: JSON.parse(words ?? "[]"), input, note, printed };
  });
  const questions = [...new Map(fields.map((field) => [field.key, field])).values()];
  const listOf = (field) => questions.filter(({ list }) => list && list === field.list);
  const shown = (key) => fields.find((field) => field.key === key && field.input.offsetParent).input;

  function labelOf(place, key) {
    const cell = place.closest("td");
    if (!cell) return key;
    const headers = cell.closest("table").rows[0].cells;
    const row = `${headers[0].textContent} ${cell.parentElement.cells[0].textContent}`;
    return `${headers[cell.cellIndex].textContent}, ${row} (${key})`;
  }

  // What to say under a field, and whether that is because the marker could not read it.
  function remark({ kind, words }, text) {
    if (!text || kind === "prose" || words.some((word) => word.toLowerCase() === text.toLowerCase())) return {};
    if (kind === "split") return /[<>=≤≥≠]/.test(text) ? {} : { says: "Clearest as NAME < NUMBER, or NAME = VALUE." };
    if (kind === "yes-no") return { says: "Write yes or no.", isUnread: true };
    const values = answers.readings(text);
    if (!values.length) return { says: "Cannot be read as a number.", isUnread: true };
    if (Number(text.replace("−", "-")) === values[0].value) return {};
    const meant = values[0].lastDigit ? values : [values[0]];
    const numbers = new Set(meant.map(({ value }) => String(Number(value.toPrecision(6))).replace("-", "−")));
    return { says: `Read as ${[...numbers].join(" or ")}` };
  }

  const textOf = (key) => (entries.get(key) ?? "").trim();

  // While a number is being typed, its first character or two are often no number yet.
  function show(typing) {
    for (const field of fields) {
      const { input, note, printed, key } = field;
      const text = entries.get(key) ?? "";
      const { says = "", isUnread = false } = input === typing ? {} : remark(field, text.trim());
      if (input.value !== text) input.value = text;
      if (note.textContent !== says) note.textContent = says;
      input.setAttribute("aria-invalid", isUnread);
      printed.textContent = text;
    }
  }

  // A draft belongs to one sheet and one student.
  const draftName = (id = student()) => `gbexplain ${form.dataset.sheet} ${id.toLowerCase()}`;

  function inStorage(action) {
    try {
      return action();
    } catch {
      keeping.textContent = "This browser keeps no draft, so save your answers before you leave the page.";
      keeping.className = "warning";
    }
  }

  function keep() {
    inStorage(() => localStorage.setItem(draftName(), JSON.stringify([...entries])));
    if (status.textContent) status.textContent = "Changed since you saved. Save again before you hand in.";
  }

  function restore() {
    entries = inStorage(() => new Map(JSON.parse(localStorage.getItem(draftName())))) ?? entries;
    show();
  }

  // A whole list on one line goes into its fields. "9 -2" stays the one number that it may be.
  function spread(field, text) {
    const list = listOf(field);
    const pieces = answers.answersIn(text, [list.length]);
    if (list.length < 2 || pieces.length !== list.length) return false;
    if (list.length === 2 && answers.readings(text).length) return false;
    list.forEach(({ key }, i) => entries.set(key, pieces[i]));
    keep();
    return true;
  }

  // Enter goes down a list, and from its end to the first question after its top.
  const inOrder = [...new Set(questions.flatMap((field) => (field.list ? listOf(field) : [field])))];

  let pause;
  for (const field of fields) {
    const { input, key } = field;
    input.addEventListener("input", () => {
      entries.set(key, input.value);
      keep();
      show(input);
      clearTimeout(pause);
      pause = setTimeout(show, 500);
    });
    input.addEventListener("change", () => {
      if (spread(field, input.value)) show();
    });
    input.addEventListener("paste", (event) => {
      const line = event.clipboardData.getData("text").trim().replace(/\s*[\n\t]\s*/g, "; ");
      if (!spread(field, line)) return;
      event.preventDefault();
      show();
    });
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing || field.kind === "prose") return;
      event.preventDefault();
      const next = inOrder[inOrder.findIndex((each) => each.key === key) + 1];
      (next ? shown(next.key) : save).focus();
      show();
    });
  }

  // A JSON string is a YAML one too, once the characters that YAML forbids are escaped.
  const quoted = (text) => JSON.stringify(text.replace(/\p{Surrogate}/gu, "\ufffd"))
    .replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

  const save = make("button", { type: "button", textContent: "Save answers" });
  save.addEventListener("click", () => {
    if (!student()) {
      status.textContent = "Type your student id first.";
      return who.focus();
    }
    const pairs = [["student", student()], ...inOrder.map(({ key }) => [key, textOf(key)])];
    const lines = pairs.map(([key, text]) => `${/^[\w.]+$/.test(key) ? key : quoted(key)}: ${quoted(text)}\n`);
    const name = `answers-${student().replace(/[^\p{L}\p{N}@.+-]+/gu, "_")}.yaml`;
    const href = URL.createObjectURL(new Blob(lines, { type: "application/yaml" }));
    make("a", { href, download: name }).click();
    const empty = questions.filter(({ key }) => !textOf(key));
    const unread = questions.filter((field) => remark(field, textOf(field.key)).isUnread);
    status.textContent = `Hand in ${name}, from your downloads. `
      + `It has ${questions.length - empty.length} of ${questions.length} answers.`
      + (unread.length ? ` Cannot be read: ${unread.map(({ key }) => key).join(", ")}.` : "");
    show();
  });

  const clear = make("button", { type: "button", textContent: "Clear the draft" });
  clear.addEventListener("click", () => {
    if (!confirm("Remove all your answers from this page and this browser?")) return;
    entries = new Map();
    inStorage(() => localStorage.removeItem(draftName()));
    status.textContent = "";
    show();
  });

  const keeping = make("p", {
    className: "aside",
    textContent: "A draft stays in this browser, and is sent nowhere. On a shared computer, clear it once you have saved.",
  });
  form.append(save, clear, status, keeping);
  document.querySelector("h1").after(make("p", {
    className: "aside screen-only",
    textContent: "Type in the boxes, and save at the foot of the page. Enter goes to the next box. "
      + "Fractions such as -58/3 are fine, and a whole column can be pasted into one of its boxes.",
  }));

  // A sheet for everyone asks whose it is. Only this tab remembers, since computers are shared.
  if (!named) {
    const label = make("label", { className: "who", textContent: "Student id " });
    label.append(who);
    document.querySelector("h1").after(label);
    who.value = inStorage(() => sessionStorage.getItem(draftName(""))) ?? "";
    who.addEventListener("change", () => {
      const isNew = !inStorage(() => localStorage.getItem(draftName()));
      if (isNew) keep();
      else restore();
      inStorage(() => {
        if (isNew && student()) localStorage.removeItem(draftName("")); // it has an owner now
        sessionStorage.setItem(draftName(""), student());
      });
    });
  }
  addEventListener("storage", (event) => event.key === draftName() && restore()); // from another tab
  restore();
})();
