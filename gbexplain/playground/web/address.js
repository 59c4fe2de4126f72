// The state is a list of named fields, as in a link. A file's bytes are held beside it, by number.
const held = (() => {
  const files = new Map(Object.entries(given.held));
  const STORED = "gbexplain.file.";

  // Files are kept until the tab closes, so that reloading works. Older ones make room if need be.
  function store(number, inUse) {
    const keep = () => sessionStorage.getItem(STORED + number) ?? sessionStorage.setItem(STORED + number, files.get(number));
    try {
      try {
        keep();
      } catch {
        const isOlder = (key) => key.startsWith(STORED) && !inUse.includes(key.slice(STORED.length));
        for (const key of Object.keys(sessionStorage).filter(isOlder)) sessionStorage.removeItem(key);
        keep();
      }
    } catch {
      // There is no room, or no storage. After a reload, the page asks for the file again.
    }
  }

  function find(number) {
    try {
      if (!files.has(number)) files.set(number, sessionStorage.getItem(STORED + number));
    } catch {
      // As above.
    }
    return files.get(number);
  }

  function numbersIn(link) {
    const fields = [...new URLSearchParams(link)];
    return fields.filter(([name]) => name.startsWith("held.")).map(([, number]) => number);
  }

  const among = (numbers) => Object.fromEntries(numbers.filter(find).map((x) => [x, find(x)]));
  return {
    add(bytes) {
      const number = crypto.getRandomValues(new Uint32Array(2)).join("-");
      let text = "";
      for (let i = 0; i < bytes.length; i += 8192) text += String.fromCharCode(...bytes.subarray(i, i + 8192));
      files.set(number, btoa(text) || "="); // an empty file is a file too
      return number;
    },
    among,
    of: (...links) => among(links.flatMap(numbersIn)),
    hasAll: (link) => numbersIn(link).every(find),
    keep: (link) => numbersIn(link).filter(find).forEach((number, _, inUse) => store(number, inUse)),
    bytes: (number) => Uint8Array.from(atob(find(number).replace(/^=$/, "")), (x) => x.charCodeAt(0)),
  };
})();

// The history has the state with its very files, where a link has only what can travel.
function stateInAddress() {
  const fields = new URLSearchParams(history.state && held.hasAll(history.state) ? history.state : location.hash.slice(1));
  if (fields.has("data") || fields.has("model")) return fields;
  const first = [...new URLSearchParams(given.state)].filter(([name]) => !fields.has(name));
  return new URLSearchParams([...first, ...(location.hash.includes("=") ? fields : [])]);
}

const hasOwnTable = (fields) => ["text", "held"].some((way) => fields.has(`${way}.${fields.get("data")}`));

// Browsers limit how often the address may change, and a slider would pass that limit.
const address = (() => {
  let pause;
  let waiting = null;

  function flush() {
    clearTimeout(pause);
    if (waiting) history.replaceState(waiting.state, "", `#${waiting.link}`);
    if (waiting) held.keep(waiting.state);
    waiting = null;
  }

  return {
    add(state) {
      flush();
      history.pushState(state, "", `#${state}`);
      held.keep(state);
    },
    replace(link, state, isNow) {
      clearTimeout(pause);
      waiting = { link, state };
      if (isNow) flush();
      else pause = setTimeout(flush, 350);
    },
    forget() {
      clearTimeout(pause);
      waiting = null;
    },
  };
})();

function setField(fields, name, value) {
  fields.delete(name);
  for (const each of [value].flat()) if (each !== "") fields.append(name, each);
}

function removeFile(fields, role) {
  const name = fields.get(role);
  for (const field of [role, `text.${name}`, `held.${name}`]) fields.delete(field);
}

function saveAs(name, content) {
  const link = make("a", { href: URL.createObjectURL(new Blob([content])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
