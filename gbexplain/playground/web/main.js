// What each of the page's own buttons and fields does, and its start.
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

function switchTable(fields) {
  const isKept = (field) => fields.get(field) === state.get(field);
  const name = state.get("data");
  if (hasOwnTable(state) && !["data", `held.${name}`, `text.${name}`].every(isKept)) {
    const isSameTable = (each) => [`held.${name}`, `text.${name}`].every((x) => each.get(x) === state.get(x));
    if (!earlierTables.some(isSameTable)) earlierTables.push(state);
  }
  goTo(fields);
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
    switchTable(new URLSearchParams((await ask("drop", { numbers, sizes, held: every })).state));
  } catch (error) {
    complain(error);
    document.body.dataset.busy = String(isWaiting);
  }
}

const openText = (text) => openFiles([new File([text], "pasted.csv")]);

function typeAnswer(line) {
  const then = () => {
    byId("answer").value = "";
    if (!shown.takes_answers) byId("again").focus();
    byId(shown.takes_answers ? "answering" : "again").scrollIntoView({ block: "nearest" });
    announce(byId("lesson").lastElementChild.innerText);
  };
  isMidChange = state.has("typed"); // Back leaves the exercise, and does not take back an answer
  change((fields) => fields.append("typed", line), { then });
}

function goToIteration(number, isFinal = true) {
  const within = Math.max(1, Math.min(number, shown.iterations));
  change((fields) => fields.set("iteration", within), { isFinal });
}

byId("example").onchange = ({ target }) => {
  const earlier = target.value.startsWith("#") && earlierTables[target.value.slice(1)];
  if (target.value) switchTable(new URLSearchParams(earlier || { data: target.value }));
};
byId("open").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => { openFiles([...target.files]); target.value = ""; };
byId("paste").onchange = ({ target }) => { if (target.value.trim()) openText(target.value); target.value = ""; };
byId("save-table").onclick = () => {
  const name = state.get("data");
  saveAs(name, state.get(`text.${name}`) ?? held.bytes(state.get(`held.${name}`)));
};
byId("copy-link").onclick = async () => {
  await python.whenIdle();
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

// A table that is pasted outside the cells replaces them. In any other field, pasting is typing.
document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const isTyping = event.target.matches?.("input:not([type=range]), textarea") && !event.target.closest("#grid, #paste");
  if (isTyping || event.defaultPrevented || !(text ? text.trim().includes("\n") : event.clipboardData.files.length)) return;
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
state = new URLSearchParams(drawn);
draw(given.shown, { isFirst: true });
state = linked;
putAside(`${state}` !== drawn);
redraw();
