// A click or Enter on a number opens its line below it. The numbers in that line open in turn.
// `fill(panel, key)` puts the line into a panel, at once or by a promise.
function openingNumbers(fill) {
  const panels = new Map();

  function offer(within, except) {
    for (const number of within.querySelectorAll("[data-key]")) {
      if (number.dataset.key === except) continue;
      number.setAttribute("tabindex", "0");
      number.setAttribute("role", "button");
      number.setAttribute("aria-expanded", "false");
    }
  }

  function close(number) {
    panels.get(number).remove();
    panels.delete(number);
    number.setAttribute("aria-expanded", "false");
  }

  async function open(number) {
    const key = number.dataset.key;
    const panel = make("div", { className: "derivation", tabIndex: -1 });
    const dismiss = () => { close(number); number.focus(); };
    panel.append(make("button", { textContent: "×", ariaLabel: "Close", onclick: dismiss }));
    panel.addEventListener("keydown", (event) => {
      if (event.key === "Escape") { event.stopPropagation(); dismiss(); }
    });
    // One panel at a time stands under a block, so that it is always next to its number.
    const block = number.closest("section > *, .derivation > *");
    for (const [other, shown] of panels) if (shown === block.nextElementSibling) close(other);
    block.after(panel);
    panels.set(number, panel);
    number.setAttribute("aria-expanded", "true");
    await fill(panel, key);
    offer(panel, key);
    return panel;
  }

  async function toggle(event) {
    const number = event.target.closest("[data-key][role=button]");
    if (!number || (event.type === "keydown" && event.key !== "Enter")) return;
    if (panels.has(number)) return close(number);
    const panel = await open(number);
    panel.focus({ preventScroll: true });
    panel.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("click", toggle);
  document.addEventListener("keydown", toggle);
  return {
    offer,
    open,
    opened: () => [...panels.keys()].filter((number) => number.isConnected),
    closeAll: () => [...panels.keys()].forEach(close),
    hint: "Click a number, or press Enter on it, to see where it comes from.",
  };
}

// A report holds its lines. For a number that has none there, it gives the command.
(() => {
  const stored = document.getElementById("derivations");
  if (!stored) return;
  const parsed = make("div", { innerHTML: stored.textContent });
  const lines = new Map([...parsed.children].map((line) => [line.dataset.for, line.content]));
  const numbers = openingNumbers((panel, key) => {
    if (lines.has(key)) return panel.append(lines.get(key).cloneNode(true));
    const quoted = /^[\w.]+$/.test(key) ? key : `'${key.replaceAll("'", "'\\''")}'`;
    panel.append(make("p", { textContent: "This works it out:" }));
    panel.append(make("pre", { textContent: `${stored.dataset.command} ${quoted}` }));
  });
  numbers.offer(document);
  document.addEventListener("slidechange", numbers.closeAll);
  document.querySelector("h1").after(make("p", { className: "aside hint", textContent: numbers.hint }));
})();
