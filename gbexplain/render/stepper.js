// Shows one step at a time. Without this script, and in print, they are all shown.
// The step is kept in the browser's history, so that a reload, Back and a copied link return to it.
(() => {
  const sections = [...document.querySelectorAll("section:not(.folded)")];
  const isStep = (section) => section.classList.contains("step");
  if (sections.filter(isStep).length < 2) return;

  // A stop is a step, or all the other sections that follow one.
  const stops = [];
  for (const section of sections.slice(sections.findIndex(isStep))) {
    if (isStep(section) || isStep(stops.at(-1)[0])) stops.push([]);
    stops.at(-1).push(section);
  }
  const starts = stops.map(([first]) => first);
  const stopOf = (element) => stops.findIndex((stop) => stop.some((section) => section.contains(element)));
  let current = 0;
  let showAll = false;

  const back = make("button", { textContent: "← Back", onclick: () => move(-1) });
  const next = make("button", { textContent: "Next →", onclick: () => move(1) });
  const all = make("button", { onclick: toggleAll });
  const status = make("span", { role: "status" });
  const bar = make("div", { className: "stepper" });
  bar.append(back, next, all, status);

  // Why the steps end early is said again to a reader who goes on past the last one.
  const ending = document.querySelector(".ending");
  const reminder = make("p", { className: "aside ending reminder", textContent: ending?.textContent });
  const frame = make("div", { className: "sequence" });
  starts[0].before(frame);
  frame.append(bar, reminder, ...stops.flat());

  function draw() {
    stops.forEach((stop, i) => stop.forEach((each) => each.classList.toggle("away", !showAll && i !== current)));
    reminder.hidden = !ending || showAll || current !== stopOf(ending) + 1;
    dim(back, !showAll && current === 0);
    dim(next, !showAll && current === stops.length - 1);
    all.textContent = showAll ? "Show one" : "Show all";
    const title = starts[current].querySelector("h2").textContent;
    status.textContent = showAll ? "" : title + (current === stopOf(ending) ? ", the last one shown" : "");
    frame.style.setProperty("--bar", `${bar.offsetHeight + 8}px`);
  }

  // `record` is the method of `history` that notes the move.
  function show(index, record) {
    current = index;
    draw();
    (reminder.hidden ? starts[current] : reminder).scrollIntoView();
    // The focus must not be left in a step that has gone.
    if (document.activeElement.closest(".away")) next.focus({ preventScroll: true });
    history[record]({ current, showAll }, "", `#${starts[current].id}`);
  }

  const reading = () => (showAll ? indexInView(starts) : current);

  function move(by) {
    const index = reading() + by;
    if (stops[index]) show(index, "pushState");
  }

  function toggleAll() {
    const index = reading();
    showAll = !showAll;
    show(index, "replaceState");
  }

  // An entry that we have noted has its step, and the browser scrolls it back to where it was.
  function followHistory() {
    const noted = history.state;
    if (stops[noted?.current]) {
      ({ current, showAll } = noted);
      return draw();
    }
    const target = document.getElementById(location.hash.slice(1));
    if (stopOf(target) >= 0) current = stopOf(target);
    draw();
    target?.scrollIntoView();
    history.replaceState({ ...noted, current, showAll }, "");
  }

  document.addEventListener("keydown", (event) => {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (by && isFreeKey(event) && !event.shiftKey) move(by);
  });
  document.addEventListener("slidesend", ({ target }) => {
    if (stopOf(target) >= 0) show(stopOf(target), "replaceState");
  });
  window.addEventListener("popstate", followHistory);
  window.addEventListener("resize", draw);
  followHistory();
})();
