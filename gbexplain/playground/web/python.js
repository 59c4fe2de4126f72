// Asking Python, wherever it runs. Requests take turns, and each can be cancelled.
const byId = (id) => document.getElementById(id);
const given = JSON.parse(byId("given").textContent);

class Cancelled extends Error {}

// Each way has `send(request, hear)`, which passes on every message until the last, and `stop()`.
function servedPython() {
  let leaving;
  return {
    isStarting: false,
    stop: () => leaving.abort(),
    async send(request, hear) {
      leaving = new AbortController();
      const headers = { "Content-Type": "application/json" };
      const { signal } = leaving;
      try {
        const response = await fetch("respond", { method: "POST", headers, body: request, signal });
        if (!response.ok) return hear({ failure: `The server said: ${response.statusText}.` });
        const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
        let rest = "";
        for (let part = await reader.read(); !part.done; part = await reader.read()) {
          const lines = (rest + part.value).split("\n");
          rest = lines.pop();
          for (const line of lines.filter(Boolean)) hear(JSON.parse(line));
        }
      } catch {
        // What matters is that there was no reply, which is said below.
      }
      hear({ failure: "The server does not answer. Start gbexplain playground again, and reload." });
    },
  };
}

function browsersPython() {
  const canRun = location.protocol !== "file:";
  const start = () => new Worker(given.worker, { type: "module" });
  let worker = canRun ? start() : null; // at once, so that it loads while the page is drawn
  return {
    isStarting: true,
    stop() {
      worker?.terminate();
      worker = null;
      this.isStarting = true;
    },
    send(request, hear) {
      if (!canRun) {
        return hear({ failure: "A browser runs this page only from a web server, and not as a file." });
      }
      worker ??= start();
      worker.onmessage = ({ data }) => hear(data);
      worker.onerror = () => hear({ failure: "Python could not be loaded. Try reloading the page." });
      worker.postMessage(request);
    },
  };
}

const python = (() => {
  const way = given.worker ? browsersPython() : servedPython();
  const bar = byId("progress");
  let queue = Promise.resolve();
  let cancel = () => {};

  function showWork() {
    byId("work-words").textContent = way.isStarting ? "Starting Python…" : "Working…";
    byId("cancel").hidden = way.isStarting;
    byId("work").hidden = false;
    document.body.classList.add("working");
  }

  function run(request) {
    const soon = setTimeout(showWork, way.isStarting ? 0 : 400);
    let isOver = false;
    bar.removeAttribute("value");
    return new Promise((resolve, reject) => {
      const giveUp = (error) => { isOver = true; way.stop(); reject(error); };
      cancel = () => isOver || giveUp(new Cancelled("Cancelled."));
      way.send(JSON.stringify(request), ({ started, progress, reply, failure }) => {
        if (isOver) return;
        if (started && way.isStarting) { way.isStarting = false; showWork(); }
        if (progress) bar.value = progress[0] / progress[1];
        if (failure) giveUp(new Error(`This could not be worked out. ${failure}`));
        if (reply) { isOver = true; resolve(reply); }
      });
    }).finally(() => {
      clearTimeout(soon);
      byId("work").hidden = true;
      document.body.classList.remove("working");
    });
  }

  byId("cancel").onclick = () => cancel();
  return {
    // After the replies that are due have been drawn.
    whenIdle: () => queue.then(() => new Promise((resolve) => setTimeout(resolve))),
    // The request is made only when its turn comes, so that it can be of the latest state.
    ask(makeRequest) {
      const turn = queue.then(() => run(makeRequest()));
      queue = turn.catch(() => {});
      return turn.then((reply) => { if (reply.refusal) throw new Error(reply.refusal); return reply; });
    },
  };
})();
