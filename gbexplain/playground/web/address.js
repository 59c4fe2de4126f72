// The state is a list of named fields, as in a link. A file's bytes are held beside it, by number.
const held = (() => {
  const files = new Map(Object.entries(given.held));
  const STORED = "gbexplain.file.";

  // A file that is too large for the link is kept until the tab closes, so that reloading works.
  function store(number) {
    try {
      if (sessionStorage.getItem(STORED + number)) return;
      const older = Object.keys(sessionStorage).filter((key) => key.startsWith(STORED));
      const inUse = numbersIn(location.hash.slice(1)).map((each) => STORED + each);
      for (const key of older) if (!inUse.includes(key)) sessionStorage.removeItem(key);
      sessionStorage.setItem(STORED + number, files.get(number));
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
    keep: (link) => numbersIn(link).filter(find).forEach(store),
    bytes: (number) => Uint8Array.from(atob(find(number).replace(/^=$/, "")), (x) => x.charCodeAt(0)),
  };
})();

const stateInAddress = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : given.state);

const hasOwnTable = (fields) => ["text", "held"].some((way) => fields.has(`${way}.${fields.get("data")}`));

// Browsers limit how often the address may change, and a slider would pass that limit.
const address = (() => {
  let pause;
  let waiting = null;

  function flush() {
    clearTimeout(pause);
    if (waiting !== null && location.hash !== `#${waiting}`) history.replaceState(null, "", `#${waiting}`);
    if (waiting !== null) held.keep(waiting);
    waiting = null;
  }

  return {
    add(link) {
      flush();
      history.pushState(null, "", `#${link}`);
      held.keep(link);
    },
    replace(link, isNow) {
      clearTimeout(pause);
      waiting = link;
      if (isNow) flush();
      else pause = setTimeout(flush, 350);
    },
    keep() {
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
