// Shows one step at a time. Without this script, and in print, they are all shown.
(() => {
  const steps = [...document.querySelectorAll("section.step")];
  if (steps.length < 2) return;
  let current = 0;
  let showAll = false;

  const frame = document.createElement("div");
  const bar = Object.assign(document.createElement("div"), { className: "stepper" });
  steps[0].before(frame);
  frame.append(bar, ...steps);
  const add = (tag, properties) => bar.appendChild(Object.assign(document.createElement(tag), properties));
  const back = add("button", { textContent: "← Back", onclick: () => move(-1) });
  const next = add("button", { textContent: "Next →", onclick: () => move(1) });
  const all = add("button", { onclick: () => { showAll = !showAll; draw(); } });
  const status = add("span", { role: "status" });

  function draw() {
    steps.forEach((step, i) => step.classList.toggle("away", !showAll && i !== current));
    back.disabled = current === 0;
    next.disabled = current === steps.length - 1;
    all.textContent = showAll ? "Show one" : "Show all";
    status.textContent = showAll ? "" : steps[current].querySelector("h2").textContent;
  }

  function move(by) {
    if (!steps[current + by]) return;
    current += by;
    draw();
    steps[current].scrollIntoView();
  }

  function follow(hash) {
    const target = steps.findIndex((step) => `#${step.id}` === hash);
    if (target >= 0) move(target - current);
  }

  document.addEventListener("keydown", (event) => {
    // In a wide table the arrow keys scroll it.
    const scrolls = event.target.matches(".scroll") && event.target.scrollWidth > event.target.clientWidth;
    if (scrolls || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.key === "ArrowRight") move(1);
    if (event.key === "ArrowLeft") move(-1);
  });
  document.querySelector("nav")?.addEventListener("click", (event) => follow(event.target.hash));
  window.addEventListener("hashchange", () => follow(location.hash));
  draw();
  follow(location.hash);
})();
