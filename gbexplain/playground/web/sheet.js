// The table's cells. An edit turns them into a CSV file, which Python reads as it reads any other.
const sheet = (() => {
  const PAGE = 25;
  const grid = byId("grid");
  let rows = [];
  let about = null;
  let page = 0;
  let saved = null; // the file that the cells were last saved as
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
      if (renamed) fields.delete("force"); // it names columns
      fields.delete(`text.${given.edited}`);
      if (asCsv() !== saved?.text) saved = { text: asCsv(), number: held.add(new TextEncoder().encode(asCsv())) };
      fields.set(`held.${given.edited}`, saved.number);
    }, { isFinal, isNewProblem: true });
  }

  const nameOf = (row, column) => (row ? `${rows[0][column]}, row ${row}` : `Name of column ${column + 1}`);

  function cellAt(row, column) {
    const input = make("input", { value: rows[row][column], ariaLabel: nameOf(row, column), autocomplete: "off", spellcheck: false });
    Object.assign(input.dataset, { row, column });
    input.size = 1; // its column is as wide as the longest cell, within reason
    input.style.setProperty("--letters", Math.min(14, Math.max(3, rows[row][column].length)));
    let earlier = rows[row][column];
    input.oninput = () => { rows[row][column] = input.value; };
    onTyping(input, (isFinal) => {
      edited(isFinal, row || earlier === input.value ? null : [earlier, input.value]);
      earlier = input.value;
      if (!row) for (const below of shownRows()) inputAt(below, column).ariaLabel = nameOf(below, column);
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
    at = [Number(target.dataset.row), Number(target.dataset.column)];
    dim(byId("remove-row"), !at[0]);
    dim(byId("remove-column"), false);
  });

  grid.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return byId("add-row").focus();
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
    if (focus) document.activeElement.select();
  }

  // Several cells fill the table from this one on, as in a spreadsheet. In the corner they replace it.
  grid.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain").replace(/[\r\n]+$/, "");
    const [top, left] = at;
    if (!/[\t\n]/.test(text) || (!top && !left && text.includes("\n"))) return;
    event.preventDefault();
    const pasted = [[]];
    // A spreadsheet puts quotes round a cell that holds a tab or a line break.
    for (const [, quoted, plain, end] of `${text}\n`.matchAll(/(?:"((?:[^"]|"")*)"|([^\t\r\n]*))(\t|\r\n?|\n)/g)) {
      pasted.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
      if (end !== "\t") pasted.push([]);
    }
    pasted.pop();
    reshape(() => {
      const width = Math.max(rows[0].length, left + pasted.reduce((most, cells) => Math.max(most, cells.length), 0));
      while (rows.length < top + pasted.length) rows.push([]);
      for (const row of rows) while (row.length < width) row.push("");
      pasted.forEach((cells, i) => rows[top + i].splice(left, cells.length, ...cells));
    }, [top, left]);
  });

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
    forget() { saved = null; },
    // While cells are being edited, those on the page are newer than Python's.
    take(theirs) {
      const isOurEdit = saved?.number === state.get(`held.${given.edited}`);
      about = isOurEdit ? { ...about, keeps: [] } : theirs;
      if (isOurEdit || JSON.stringify(theirs?.rows ?? []) === JSON.stringify(rows)) return;
      rows = theirs?.rows ?? [];
      page = 0;
      at = null;
      draw();
    },
  };
})();
