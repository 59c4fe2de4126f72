// Putting Python's HTML on the page, and what can be pressed in it.
const lesson = (() => {
  const PLACES = ["lesson", "why", "changes", "picture", "loss"];
  let lines = new Map(); // those of the numbers that were open, which came with the page
  let wasPractice = false;
  let earlier = new Map(); // each number as it was before the latest change

  const numbers = openingNumbers(async (panel, key) => {
    const line = make("div");
    try {
      line.innerHTML = lines.get(key) ?? (await ask("number", { key })).html;
    } catch (error) {
      line.append(make("p", { className: "warning", textContent: error.message }));
    }
    const form = byId("different-here").content.firstElementChild.cloneNode(true);
    form.onsubmit = (event) => { event.preventDefault(); askWhy(form.elements.got.value, key); };
    panel.dataset.of = key;
    panel.append(...line.children, ...(/^(data|settings)\./.test(key) ? [] : [form]));
  });

  const printed = () => [...document.querySelectorAll("#lesson [data-key]")].filter((x) => !x.closest(".derivation"));

  // One number may be printed in several places, with more digits in some.
  function byPlace(act) {
    const counts = new Map();
    for (const number of printed()) {
      const key = number.dataset.key;
      counts.set(key, (counts.get(key) ?? 0) + 1);
      act(`${key} ${counts.get(key)}`, number);
    }
  }

  // A block that is as it was stays in place. That is quicker, and keeps the reader's place.
  function renew(parent, newer) {
    const old = [...parent.children];
    const heights = old.map((block) => block.height);
    const blocks = [...newer.children].map((block, i) => {
      const isSamePart = block.matches("section, details") && old[i]?.tagName === block.tagName;
      if (isSamePart && block.matches("details") && !old[i].isChosen) old[i].open = block.open;
      if (isSamePart) return renew(old[i], block);
      const source = block.outerHTML;
      const same = old.findIndex((each) => each?.source === source);
      if (same >= 0) return old.splice(same, 1, null)[0];
      // Out of view, a block is taken to be as tall as the one before it, and is not laid out.
      if (block.matches("dl, figure, .layout") && old[i]?.className === block.className && heights[i]) {
        Object.assign(block.style, { contentVisibility: "auto", containIntrinsicHeight: `auto ${heights[i]}px` });
      }
      return Object.assign(block, { source });
    });
    arrange(parent, blocks);
    return parent;
  }

  async function reopen(keys) {
    let within = [];
    for (const key of keys.filter((each) => lines.has(each))) {
      const isIt = (x) => x.dataset.key === key && x.getAttribute("aria-expanded") === "false" && x.checkVisibility();
      const inPanels = within.flatMap((panel) => [...panel.querySelectorAll("[data-key]")]);
      const number = inPanels.find(isIt) ?? [...document.querySelectorAll("[data-key]")].find(isIt);
      if (number) within = [await numbers.open(number), ...within];
    }
  }

  byId("lesson").addEventListener("click", ({ target }) => {
    if (target.matches("summary")) target.parentElement.isChosen = true; // so it stays as it is put
    const isOnItsName = target.matches("td:first-child");
    const button = isOnItsName ? target.parentElement.querySelector("[data-force]") : target.closest("[data-force]");
    if (!button) return;
    // The button goes with its table, so the focus moves to the table that takes its place.
    const tables = () => [...byId("lesson").querySelectorAll(".layout")].filter((x) => x.checkVisibility());
    const place = tables().indexOf(button.closest(".layout"));
    const then = () => Object.assign(tables()[place] ?? byId("lesson"), { tabIndex: -1 }).focus({ preventScroll: true });
    change((fields) => setForced(fields, JSON.parse(button.dataset.force)), { isNewProblem: true, then });
  });

  document.addEventListener("click", async ({ target }) => {
    if (!target.matches("[data-terms]")) return;
    const panel = target.closest(".derivation");
    const request = { key: panel.dataset.of, terms: Number(target.dataset.terms) };
    const reply = await ask("number", request).catch(complain);
    if (!reply || !target.isConnected) return;
    const terms = make("div", { innerHTML: reply.html });
    numbers.offer(terms);
    target.parentElement.replaceWith(...terms.children);
    panel.focus({ preventScroll: true });
  });

  byId("hint").textContent = numbers.hint;
  return {
    openKeys: () => numbers.opened().map((number) => number.dataset.key),
    remember() {
      earlier = new Map();
      byPlace((place, number) => earlier.set(place, number.textContent));
    },
    forget: () => earlier.clear(),
    // The first page is in the HTML already, so `html` lacks those places and they are kept.
    draw({ html, lines: theirs }, { isPractice, isFirst }) {
      const keys = this.openKeys();
      if (isPractice !== wasPractice) byId("lesson").replaceChildren(); // there, no number opens
      wasPractice = isPractice;
      for (const block of byId("lesson").querySelectorAll("section > :is(dl, figure, .layout)")) {
        block.height = block.offsetHeight; // all at once, before anything moves
      }
      numbers.closeAll();
      for (const place of PLACES) {
        if (!isFirst || place in html) renew(byId(place), make("div", { innerHTML: html[place] ?? "" }));
      }
      if (isPractice) return;
      for (const place of PLACES) numbers.offer(byId(place));
      for (const code of byId("lesson").querySelectorAll("p > code")) code.replaceWith(flagButton(code.textContent) ?? code);
      byPlace((place, number) => {
        number.classList.toggle("changed", earlier.has(place) && earlier.get(place) !== number.textContent);
      });
      lines = new Map(Object.entries(theirs));
      return reopen(keys);
    },
  };
})();
