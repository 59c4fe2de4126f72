// A click or Enter on a number opens its line below it. The numbers in that line open in turn.
(() => {
  const stored = document.getElementById("derivations");
  if (!stored) return;
  const { command } = stored.dataset;
  const parsed = make("div", { innerHTML: stored.textContent });
  const lines = new Map([...parsed.children].map((line) => [line.dataset.for, line.content]));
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

  function open(number) {
    const key = number.dataset.key;
    const panel = make("div", { className: "derivation" });
    if (lines.has(key)) {
      panel.append(lines.get(key).cloneNode(true));
    } else {
      const quoted = /^[\w.]+$/.test(key) ? key : `'${key.replaceAll("'", "'\\''")}'`;
      panel.append(make("p", { textContent: "This works it out:" }));
      panel.append(make("pre", { textContent: `${command} ${quoted}` }));
    }
    const dismiss = () => { close(number); number.focus(); };
    panel.prepend(make("button", { textContent: "×", ariaLabel: "Close", onclick: dismiss }));
    panel.addEventListener("keydown", (event) => {
      if (event.key === "Escape") { event.stopPropagation(); dismiss(); }
    });
    offer(panel, key);
    // One panel at a time stands under a block, so that it is always next to its number.
    const block = number.closest("section > *, .derivation > *");
    for (const [other, shown] of panels) if (shown === block.nextElementSibling) close(other);
    block.after(panel);
    panels.set(number, panel);
    number.setAttribute("aria-expanded", "true");
    panel.tabIndex = -1;
    panel.focus({ preventScroll: true });
    panel.scrollIntoView({ block: "nearest" });
  }

  function toggle(event) {
    const number = event.target.closest("[data-key][role=button]");
    if (!number || (event.type === "keydown" && event.key !== "Enter")) return;
    (panels.has(number) ? close : open)(number);
  }

  offer(document);
  document.addEventListener("click", toggle);
  document.addEventListener("keydown", toggle);
  document.addEventListener("slidechange", () => [...panels.keys()].forEach(close));
  const hint = "Click a number, or press Enter on it, to see where it comes from.";
  document.querySelector("h1").after(make("p", { className: "aside hint", textContent: hint }));
})();
