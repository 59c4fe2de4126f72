// One question at a time: type, check, hint, next. Progress is kept in this browser.
(() => {
  const stored = document.getElementById("verdicts").textContent;
  const shared = JSON.parse(stored);
  const quiz = document.getElementById("quiz");
  const pages = [...quiz.querySelectorAll(".question")];

  // Another exercise at the same address starts afresh.
  const name = `gbexplain-${[...stored].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) >>> 0, 0)}`;
  const fresh = () => ({ at: 0, work: pages.map(() => ({ hints: 0, topics: [] })) });
  let state = fresh();
  try { state = JSON.parse(localStorage.getItem(name)) ?? state; } catch { /* storage is off */ }

  const heading = make("h2", { tabIndex: -1 });
  const form = make("form", { className: "answer" });
  const field = make("input", { id: "answer", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const button = (text, onclick, type = "button") => make("button", { textContent: text, type, onclick });
  const check = button("Check", null, "submit");
  const hint = button("Hint", () => act(giveHint));
  const skip = button("Skip", () => act(giveUp));
  const next = button("Next", () => act(() => { state.at += 1; }));
  const back = button("Back", () => act(goBack));
  const reply = make("p", { id: "reply", role: "status" });
  const ending = make("div", { id: "score" });
  const restart = button("Start again", () => act(startAgain));
  const undo = button("", () => act(changeAttempt));
  form.append(make("label", { htmlFor: "answer", textContent: "Your answer" }), field, check, hint, skip, next);
  quiz.prepend(heading);
  // The reply stands above the field, where a phone's keyboard cannot cover it.
  quiz.append(reply, form, ending, make("p"));
  quiz.lastChild.append(back, " ", restart, " ", undo);

  // The attempt that is left is kept as `other`, so that a slip of the finger loses nothing.
  function withWork({ at, work }) {
    return JSON.stringify({ at, work }) === JSON.stringify(fresh()) ? undefined : { at, work };
  }

  function startAgain() {
    if (withWork(state)) state = { ...fresh(), other: withWork(state) };
  }

  function changeAttempt() {
    state = { ...state.other, other: withWork(state), isUndone: !state.isUndone };
  }

  function giveHint(work) {
    const isLast = work.hints === pages[state.at].querySelectorAll(".clue").length;
    work.hints += isLast ? 0 : 1;
    Object.assign(work, { reply: isLast ? shared.noMoreHints : "", verdict: "" });
  }

  function goBack(work) {
    if (state.at) state.at -= 1;
    else Object.assign(work, { reply: shared.atTheStart, verdict: "" });
  }

  function giveUp(work) {
    if (work.first === undefined) Object.assign(work, { first: false, topics: shared.questions[state.at].topics });
    Object.assign(work, { isDone: true, reply: "", verdict: "" });
  }

  function answer(work) {
    const text = field.value.trim();
    const command = new Map([["?", giveHint], ["skip", giveUp], ["back", goBack]]).get(text.toLowerCase());
    if (command) {
      field.value = "";
      return command(work);
    }
    const question = shared.questions[state.at];
    const { verdict, reply, topics, open } = answers.reply(text, question, work.open ?? [...question.cells.keys()], shared);
    Object.assign(work, { verdict, reply, open, typed: text, isDone: !open.length });
    if (verdict === "wrong") Object.assign(work, { first: false, topics: [...work.topics, ...topics] });
    else if (work.isDone) work.first ??= true;
    else if (verdict !== "unreadable" && verdict !== "rough") field.value = work.typed = ""; // for the next row
  }

  function drawEnding() {
    const right = state.work.filter((work) => work.first).length;
    const score = shared.score.replace("{right}", right).replace("{answered}", pages.length);
    const topics = [...new Set(state.work.flatMap((work) => work.topics))];
    ending.append(make("p", { className: "verdict", textContent: score }));
    if (!topics.length) return;
    ending.append(make("p", { textContent: shared.readNext }));
    ending.append(make("pre", { textContent: topics.map((topic) => `gbexplain learn ${topic}`).join("\n") }));
  }

  function draw() {
    const work = state.work[state.at], page = pages[state.at];
    pages.forEach((each) => { each.hidden = each !== page; });
    heading.textContent = page ? `Question ${state.at + 1} of ${pages.length}` : "Finished";
    form.hidden = !page;
    back.hidden = !state.at;
    undo.hidden = !state.other;
    undo.textContent = `${state.isUndone ? "Redo" : "Undo"} “Start again”`;
    reply.textContent = work?.reply ?? "";
    reply.dataset.verdict = work?.verdict ?? "";
    reply.className = { wrong: "warning", unreadable: "", rough: "", "": "" }[reply.dataset.verdict] ?? "verdict";
    ending.replaceChildren();
    if (!page) return drawEnding();
    page.querySelectorAll(".clue").forEach((clue, i) => { clue.hidden = i >= work.hints; });
    page.querySelector(".solution").hidden = !work.isDone;
    check.hidden = hint.hidden = skip.hidden = field.readOnly = Boolean(work.isDone);
    next.hidden = !work.isDone;
  }

  function act(change) {
    const before = state;
    const { at } = state;
    change(state.work[at]);
    try { localStorage.setItem(name, JSON.stringify(state)); } catch { /* storage is off */ }
    draw();
    const work = state.work[state.at];
    if (state !== before || state.at !== at) field.value = work?.typed ?? "";
    (!work ? heading : work.isDone ? next : field).focus();
    if (work?.verdict === "wrong") field.select();
    reveal();
  }

  // Brings the newest thing that the page has said onto the screen, with the field if both fit.
  function reveal() {
    const shown = [...quiz.querySelectorAll(".question:not([hidden]) > :is(.clue, .solution):not([hidden])")];
    const said = form.hidden ? ending : reply.textContent ? reply : shown.at(-1);
    if (!said) return;
    form.scrollIntoView({ block: "nearest" });
    said.scrollIntoView({ block: said.offsetHeight > innerHeight ? "start" : "nearest" });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act(state.work[state.at].isDone ? () => { state.at += 1; } : answer);
  });
  field.value = state.work[state.at]?.typed ?? "";
  draw();
  if (!form.hidden) field.focus({ preventScroll: true });
  reveal();
})();
