// The state, the changes that a visitor makes to it, and the redrawing that follows.
let state = stateInAddress();
let shown = given.shown; // Python's latest reply
let drawn = `${new URLSearchParams(given.state)}`; // the state whose numbers are on the page
let before = ""; // the state that "what changed" starts from
let isMidChange = false; // a slider is still held, or a cell is still being typed
let isWaiting = false; // a redraw is in the queue, and will take the state as it is by then
let isLeaving = false;
let afterDrawing = null;
const practised = new Map(); // the lines typed for each problem, in case it comes back

function ask(what, more = {}) {
  return python.ask(() => ({ do: what, state: `${state}`, held: held.of(`${state}`), ...more }));
}

// What the questions of practice depend on.
function problemIn(fields) {
  const isOfTheView = (name) => /^(v|tab|iteration|across|up|class|got|key|goal|typed|row\..*)$/.test(name) || given.ofTheView.includes(name);
  return JSON.stringify([fields.get("iteration") ?? "1", ...[...fields].filter(([name]) => !isOfTheView(name)).sort()]);
}

// `edit` changes the fields. A new problem is other numbers, and not another look at the same ones.
function change(edit, { isFinal = true, isNewProblem = false, then = null } = {}) {
  if (isLeaving) return;
  const old = new URLSearchParams(state);
  edit(state);
  if (`${state}` === `${old}`) {
    isMidChange &&= !isFinal;
    return then?.();
  }
  if (problemIn(state) !== problemIn(old)) {
    practised.set(problemIn(old), old.getAll("typed"));
    state.delete("typed");
    for (const line of practised.get(problemIn(state)) ?? []) state.append("typed", line);
  }
  if (isNewProblem) for (const name of ["got", "key"]) state.delete(name);
  if (isNewProblem && !isMidChange) {
    before = drawn;
    lesson.remember();
  }
  if (isMidChange) address.replace(`${state}`, `${state}`, isFinal);
  else address.add(`${state}`);
  isMidChange = !isFinal;
  afterDrawing = then ?? afterDrawing;
  redraw();
}

// To another table or model, which has nothing to compare with. Typing that is unfinished is dropped.
function goTo(fields, isFromHistory = false) {
  isLeaving = true;
  stopTyping();
  if (document.activeElement.matches(":is(.control, #grid, main) :is(input:not([type=range]), textarea)")) {
    const input = document.activeElement;
    input.blur();
    afterDrawing = () => input.isConnected && input.focus({ preventScroll: true });
  }
  isLeaving = false;
  state = fields;
  before = "";
  isMidChange = false;
  lesson.forget();
  sheet.forget();
  if (isFromHistory) address.forget();
  else address.add(`${state}`);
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
  document.body.classList.toggle("behind", `${state}` !== drawn);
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
    const isLatest = asked === `${state}`;
    if (isLatest && location.hash) address.replace(reply.link, asked, !isMidChange);
    if (!reply.fault) drawn = asked;
    document.body.classList.toggle("behind", !isLatest);
    await draw(reply, { isLatest });
    if (isLatest && !reply.fault && !isMidChange) announce(byId("changes").innerText || reply.title);
    if (isLatest) afterDrawing?.();
    if (isLatest) afterDrawing = null;
  } catch (error) {
    const isCancelled = error instanceof Cancelled;
    showFault({ message: isCancelled ? "Cancelled. Change a setting, or go back, to start again." : error.message });
  }
  if (!isWaiting) document.body.dataset.busy = "false";
}
