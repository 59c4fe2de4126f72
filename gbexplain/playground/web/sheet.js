// The table's cells. An edit turns them into a CSV file, which Python reads as it reads any other.
const sheet = (() => {
  const PAGE = 25;
  const grid = byId("grid");
  let rows = [];
  let about = null;
  let page = 0;
  let at = null; // the cell that last had the focus

  function asCsv() {
    const quoted = (cell) => (/[",;|\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    return rows.map((row) => row.map(quoted).join(about.delimiter) + "\n").join("");
  }

  function edited(isFinal, renamed) {
    change((fields) => {
      if (fields.get("data") !== given.edited) {
        removeFile(fields, "data");
        for (const name of given.reading) fields.delete(name);
        const unset = about.keeps.filter(([name]) => !fields.has(name));
        for (const [name, value] of unset) fields.append(name, value);
        fields.set("data", given.edited);
        fields.set("header", "true");
      }
      if (renamed && fields.get("target") === renamed[0].trim()) fields.set("target", renamed[1].trim());
      fields.delete(`text.${given.edited}`);
      fields.set(`held.${given.edited}`, held.add(new TextEncoder().encode(asCsv())));
    }, { isFinal, isNewProblem: true });
  }

  function cellAt(row, column) {
    const name = row ? `${rows[0][column]}, row ${row}` : `Name of column ${column + 1}`;
    const input = make("input", { value: rows[row][column], ariaLabel: name, autocomplete: "off", spellcheck: false });
    const isCurrent = at ? at[0] === row && at[1] === column : !row && !column;
    Object.assign(input.dataset, { row, column });
    input.tabIndex = isCurrent ? 0 : -1; // Tab passes the table in one step, and the arrows move in it
    input.size = 1; // its column is as wide as the longest cell, within reason
    input.style.setProperty("--letters", Math.min(14, Math.max(3, rows[row][column].length)));
    let saved = rows[row][column];
    input.oninput = () => { rows[row][column] = input.value; };
    onTyping(input, (isFinal) => {
      edited(isFinal, row ? null : [saved, input.value]);
      saved = input.value;
    });
    const cell = make(row ? "td" : "th");
    cell.append(input);
    return cell;
  }

  const shownRows = () => [...rows.keys()].slice(1 + page * PAGE, 1 + (page + 1) * PAGE);
  const inputAt = (row, column) => grid.querySelector(`[data-row="${row}"][data-column="${column}"]`);

  function draw() {
    const lastPage = Math.max(0, Math.ceil((rows.length - 1) / PAGE) - 1);
    page = Math.min(page, lastPage);
    if (at && !(rows[at[0]]?.length > at[1] && [0, ...shownRows()].includes(at[0]))) at = null;
    const lines = (rows.length ? [0, ...shownRows()] : []).map((row) => {
      const line = make("tr");
      line.append(...rows[row].map((_, column) => cellAt(row, column)));
      return line;
    });
    grid.replaceChildren(...lines);
    byId("cells").hidden = !rows.length;
    byId("pages").hidden = !lastPage;
    byId("page-words").textContent = `Rows ${shownRows()[0]}–${shownRows().at(-1)} of ${rows.length - 1}`;
    dim(byId("earlier-rows"), page === 0);
    dim(byId("later-rows"), page === lastPage);
    dim(byId("remove-row"), !at?.[0]);
    dim(byId("remove-column"), !at);
  }

  function show(row, column) {
    if (row && Math.floor((row - 1) / PAGE) !== page) {
      page = Math.floor((row - 1) / PAGE);
      draw();
    }
    return inputAt(row, column);
  }

  grid.addEventListener("focusin", ({ target }) => {
    grid.querySelector('[tabindex="0"]').tabIndex = -1;
    target.tabIndex = 0;
    at = [Number(target.dataset.row), Number(target.dataset.column)];
    dim(byId("remove-row"), !at[0]);
    dim(byId("remove-column"), false);
  });

  grid.addEventListener("keydown", (event) => {
    const { selectionStart: start, selectionEnd: end, value } = event.target;
    const steps = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      Enter: [1, 0],
      ArrowLeft: start === 0 && [0, -1],
      ArrowRight: end === value.length && [0, 1],
    };
    const step = !event.shiftKey && !event.isComposing && steps[event.key];
    if (!step || rows[at[0] + step[0]]?.[at[1] + step[1]] === undefined) return;
    event.preventDefault();
    const next = [at[0] + step[0], at[1] + step[1]];
    event.target.blur();
    show(...next).focus();
    document.activeElement.select();
  });

  function reshape(act, focus) {
    act();
    draw();
    edited(true);
    if (focus) show(...focus).focus();
  }

  byId("add-row").onclick = () => reshape(() => rows.push(rows[0].map(() => "")), [rows.length, 0]);
  byId("add-column").onclick = () => {
    const place = rows[0].length - 1; // the last column is the usual target, so it stays last
    let number = rows[0].length;
    while (rows[0].includes(`x${number}`)) number += 1;
    reshape(() => rows.forEach((row, i) => row.splice(place, 0, i ? "" : `x${number}`)), [0, place]);
  };
  byId("remove-row").onclick = () => at?.[0] && reshape(() => rows.splice(at[0], 1));
  byId("remove-column").onclick = () => at && rows[0].length > 1 && reshape(() => rows.forEach((row) => row.splice(at[1], 1)));
  byId("earlier-rows").onclick = () => { page = Math.max(0, page - 1); draw(); };
  byId("later-rows").onclick = () => { page += 1; draw(); };

  return {
    show,
    // While cells are being edited, those on the page are newer than Python's.
    take(theirs, isOurEdit) {
      about = isOurEdit ? { ...about, keeps: [] } : theirs;
      if (isOurEdit || JSON.stringify(theirs?.rows ?? []) === JSON.stringify(rows)) return;
      rows = theirs?.rows ?? [];
      page = 0;
      at = null;
      draw();
    },
  };
})();
