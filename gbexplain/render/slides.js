// Presenting: each heading starts a slide, and what does not fit the screen runs on to the next.
// Nothing is copied. The page's own elements are hidden and shown, so its numbers still open.
(() => {
  const main = document.querySelector("main");
  const root = document.documentElement;
  const ROWS = "tbody > tr, .node, .chart, dt"; // the smallest things that a block is cut into
  const shown = new Set();
  let topics = []; // each has its headings, and the blocks under them
  let at = null; // while presenting: the topic, its slides, and which of them is on the screen

  const start = make("button", { className: "present", textContent: "Present", title: "Present (P)", onclick: begin });
  const back = make("button", { textContent: "←", ariaLabel: "Previous slide", onclick: () => move(-1) });
  const next = make("button", { textContent: "→", ariaLabel: "Next slide", onclick: () => move(1) });
  const status = make("span", { role: "status" });
  const bar = make("div", { className: "slide-bar" });
  bar.append(back, next, status);
  if (document.fullscreenEnabled) bar.append(make("button", { textContent: "Full screen (F)", onclick: fillScreen }));
  bar.append(make("button", { textContent: "Leave (Esc)", onclick: leave }));
  main.prepend(start);
  main.after(bar);

  function findTopics() {
    const found = [{ headings: [main.querySelector("h1")], blocks: [] }];
    const open = "section:not(.folded), section:target, section:has(:target)";
    for (const element of main.querySelectorAll(`:is(${open}) > :not(script, .derivation)`)) {
      const last = found.at(-1);
      if (!element.matches("h1, h2, h3")) last.blocks.push(element);
      else if (element.matches("h3") && !last.blocks.length) last.headings.push(element);
      else {
        const above = element.matches("h3") ? last.headings.filter((heading) => heading.matches("h2")) : [];
        found.push({ headings: [...above, element], blocks: [] });
      }
    }
    return found;
  }

  // A block's pieces of one kind, or the block itself if it has none.
  function within(block, selector) {
    const pieces = [...block.querySelectorAll(selector)];
    return pieces.length ? pieces : [block];
  }

  // Shows these elements, with what holds them, and no others.
  function display(elements) {
    shown.forEach((element) => element.classList.remove("shown"));
    shown.clear();
    for (let element of elements) {
      for (; element !== main; element = element.parentElement) shown.add(element);
    }
    shown.forEach((element) => element.classList.add("shown"));
  }

  function cutIntoSlides({ headings, blocks }) {
    const slides = [[]];
    const fits = (rows) => {
      display([...headings, ...rows]);
      return main.scrollHeight <= main.clientHeight;
    };
    const add = (rows) => {
      const slide = slides.at(-1);
      if (slide.length && !fits([...slide, ...rows])) {
        // A sentence that ends in a colon goes with what it leads to.
        const leadsIn = slide.length > 1 && slide.at(-1).textContent.endsWith(":") && fits([slide.at(-1), ...rows]);
        slides.push(leadsIn ? [slide.pop()] : []);
      }
      slides.at(-1).push(...rows);
    };
    for (const block of blocks.flatMap((block) => within(block, "table"))) {
      const rows = within(block, ROWS);
      const isWhole = fits(rows);
      if (!block.offsetParent) continue; // a layout for another medium
      if (isWhole) add(rows);
      else rows.forEach((row) => add([row]));
    }
    return slides;
  }

  // `choose` picks one of the topic's slides, which are measured unless they are `known`.
  function show(topic, choose = () => 0, known = null) {
    document.dispatchEvent(new Event("slidechange"));
    const slides = known ?? cutIntoSlides(topics[topic]);
    at = { topic, slides, slide: Math.max(0, choose(slides)) };
    display([...topics[topic].headings, ...slides[at.slide]]);
    main.scrollTop = 0;
    dim(back, topic === 0 && at.slide === 0);
    dim(next, topic === topics.length - 1 && at.slide === slides.length - 1);
    const part = slides.length > 1 ? `, part ${at.slide + 1} of ${slides.length}` : "";
    status.textContent = `${topic + 1} of ${topics.length}${part}`;
    if (!bar.contains(document.activeElement)) next.focus();
    history.replaceState({ ...history.state, slide: [topic, at.slide] }, "");
  }

  const lastOf = (slides) => slides.length - 1;

  function move(by) {
    const { topic, slides, slide } = at;
    if (slides[slide + by]) show(topic, () => slide + by, slides);
    else if (topics[topic + by]) show(topic + by, by < 0 ? lastOf : undefined);
  }

  function begin() {
    topics = findTopics();
    const topic = scrollY ? indexInView(topics.map(({ headings }) => headings.at(-1))) : 0;
    history.pushState({ ...history.state, slide: [topic, 0] }, "");
    followHistory();
  }

  function leave() {
    const heading = topics[at.topic].headings.at(-1);
    history.replaceState({ ...history.state, slide: null }, "");
    followHistory();
    heading.dispatchEvent(new Event("slidesend", { bubbles: true }));
    heading.scrollIntoView();
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }

  function followHistory() {
    const [topic, slide] = history.state?.slide ?? [];
    if (topic !== undefined) topics = findTopics();
    root.classList.toggle("presenting", topic in topics);
    if (topic in topics) return show(topic, (slides) => Math.min(slide, lastOf(slides)));
    if (at && document.fullscreenElement) document.exitFullscreen();
    at = null;
  }

  function fillScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) root.requestFullscreen();
  }

  // A presenter's remote control sends Page Up and Page Down.
  // Space moves on even where a click has left the focus on a button, which Enter still presses.
  function actionFor({ key, shiftKey, target }) {
    if (!at) return key.toLowerCase() === "p" && begin;
    if (key === "Escape" && target.closest(".derivation")) return null;
    return {
      arrowright: () => move(1),
      pagedown: () => move(1),
      " ": () => move(shiftKey ? -1 : 1),
      arrowleft: () => move(-1),
      pageup: () => move(-1),
      home: () => show(0),
      end: () => show(topics.length - 1, lastOf),
      f: fillScreen,
      p: leave,
      escape: leave,
    }[key.toLowerCase()];
  }

  // On the way down, so that the stepper sees which keys are taken.
  document.addEventListener("keydown", (event) => {
    const action = isFreeKey(event) && actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }, { capture: true });
  window.addEventListener("resize", () => {
    const [first] = at?.slides[at.slide] ?? [];
    if (at) show(at.topic, (slides) => slides.findIndex((rows) => rows.includes(first)));
  });
  window.addEventListener("popstate", followHistory);
  followHistory();
})();
