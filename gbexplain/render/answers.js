// Reads a typed answer, and holds it against the ranges that the page was given.
// `grading/typed_answers.py` and `grading/number_check.py` do the same in a terminal.
const answers = (() => {
  const LONGEST = 300, DEEPEST = 12, HIGHEST_POWER = 100, LARGEST = 1e150;
  const SPELLINGS = [
    [/[−–‒‐‑－]/g, "-"], [/[×·∙⋅]/g, "*"], [/[÷⁄]/g, "/"], [/²/g, "^2"], [/³/g, "^3"], [/√/g, "sqrt"],
    [/\[/g, "("], [/]/g, ")"], [/½/g, " 1/2"], [/⅓/g, " 1/3"], [/⅔/g, " 2/3"], [/¼/g, " 1/4"],
    [/¾/g, " 3/4"], [/[$€£~'"“”‘]/g, ""], [/[０-９．]/g, (c) => c.normalize("NFKC")],
  ];
  const FUNCTIONS = new Map([["ln", Math.log], ["log", Math.log], ["exp", Math.exp], ["sqrt", Math.sqrt]]);
  const NUMBER = String.raw`(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?`;

  function oneNumber(text, mark) {
    const other = mark === "." ? "," : ".", shift = text.endsWith("%") ? -2 : 0;
    const grouped = String.raw`[1-9]\d{0,2}([${other} ’])(?:\d{2,3}\2)*\d{3}`;
    const form = String.raw`^([+-]?(?:(?:${grouped}|\d+)(?:[${mark}]\d*)?|[${mark}]\d+))(?:e([+-]?\d+))?$`;
    const found = text.replace(/%$/, "").trim().match(form);
    if (!found || (found[3] ?? "").length > 4) return null;
    const digits = (found[2] ? found[1].replaceAll(found[2], "") : found[1]).replace(",", ".");
    const power = Number(found[3] ?? 0), value = Number(`${digits}e${power}`);
    if (Math.abs(value) >= LARGEST) return null;
    const place = Math.min(power - (digits.split(".")[1] ?? "").length + shift, 150);
    const count = digits.replace(/\D/g, "").replace(/^0+(?=\d)/, "").length;
    return { value: value * 10 ** shift, lastDigit: Number(`1e${place}`), digits: count };
  }

  function calculate(text) {
    const pattern = new RegExp(String.raw`\d+ +\d+/\d+(?![\d.])|${NUMBER}|[a-z]+|\*\*|\S`, "g");
    const tokens = text.match(pattern) ?? [];
    let depth = 0;
    const take = (...wanted) => (wanted.includes(tokens[0]) ? tokens.shift() : "");
    const sound = (value) => { if (!Number.isFinite(value)) throw new RangeError(); return value; };
    function sum() {
      let value = product();
      for (let sign; (sign = take("+", "-")); ) value += sign === "+" ? product() : -product();
      return value;
    }
    function product() {
      let value = signed();
      for (let sign; (sign = take("*", "x", "/")) || tokens[0] === "("; ) {
        value = sound(sign === "/" ? value / signed() : value * signed());
      }
      return value;
    }
    function signed() {
      if (++depth > DEEPEST) throw new RangeError();
      const sign = take("+", "-");
      let value = sign ? (sign === "+" ? signed() : -signed()) : atom();
      if (!sign && take("^", "**")) {
        const exponent = signed();
        value = sound(Math.abs(exponent) > HIGHEST_POWER ? NaN : value ** exponent);
      }
      depth -= 1;
      return value;
    }
    function atom() {
      const token = tokens.shift() ?? "", mixed = token.match(/^(\d+) +(\d+)\/(\d+)$/);
      if (token === "(") return [sum(), sound(take(")") ? 0 : NaN)][0];
      if (FUNCTIONS.has(token)) return sound(FUNCTIONS.get(token)(tokens[0] === "(" ? atom() : signed()));
      if (mixed) return sound(Number(mixed[1]) + mixed[2] / mixed[3]);
      return token === "e" ? Math.E : sound(token.match(`^${NUMBER}$`) ? Number(token) : NaN);
    }
    const value = sum();
    return sound(tokens.length || Math.abs(value) >= LARGEST ? NaN : value);
  }

  function arithmetic(text) {
    const hasThousands = text.includes(".") || /[1-9],\d{3}(?!\d)/.test(text);
    text = hasThousands ? text.replace(/(?<=\d),(?=\d{3}(?!\d))/g, "") : text.replaceAll(",", ".");
    try {
      const exact = { value: calculate(text), lastDigit: 0, digits: 99 };
      const decimals = Math.max(0, ...[...text.matchAll(/\.(\d+)/g)].map((found) => found[1].length));
      const rounded = decimals && oneNumber(exact.value.toFixed(Math.min(Math.max(decimals, 2), 12)), ".");
      return rounded ? [exact, rounded] : [exact];
    } catch {
      return [];
    }
  }

  function readings(text) {
    text = text.split(/(?<![<>!])=|≈/).at(-1);
    if (text.length > LONGEST) return [];
    for (const [typed, meant] of SPELLINGS) text = text.replace(typed, meant);
    text = text.toLowerCase().trim().replace(/\s+/g, " ")
      .replace(/^(?:about|approx\.?|approximately|roughly) +/, "")
      .replace(/(?<=[\d).%])(?: *\([a-z][a-z .]*\)|(?: +[a-z]{2,}\.?)+)$/, "")
      .replace(/(?<=[\d)])(?:\.\.+|…|[;,])$|(?<=\.\d)\.$|(?<=\.\d\d)\.$/, "")
      .replace(/^\(([\d., ]+)\)$|^([\d., ]+)-$/, "-$1$2")
      .replace(/^- /, "-");
    const alone = [oneNumber(text, "."), oneNumber(text, ",")].filter(Boolean);
    return alone.length ? alone : arithmetic(text);
  }

  function toTheDigit({ value: written, lastDigit }, values, cutOff = true) {
    const noise = 1e-12 * Math.abs(written) + 1e-7 * lastDigit;
    return values.some((value) => {
      const beyond = (value - written) * ((written || value) < 0 ? -1 : 1);
      return -lastDigit / 2 - noise <= beyond && beyond < (cutOff ? lastDigit : lastDigit / 2) - noise;
    });
  }

  function judgeNumber(text, question, shared) {
    const { noise, carriedDigit, coarsestDigit, tolerance, steadyDigits, forCredit, forBlame } = shared;
    const NONE = 0, CLOSE = 1, EXACT = 2, { right } = question;
    const gap = (written, target) => Math.abs(written.value - target.value);
    const hasEnoughDigits = (written) => written.lastDigit <= 1.001 * coarsestDigit || written.digits >= 3;
    const isShort = (written) => written.lastDigit > 1.01 * carriedDigit;
    const isRough = (written) => isShort(written) && toTheDigit(written, [right.value])
      && (gap(written, right) < 0.1 * Math.abs(right.value) || written.lastDigit <= 10.01 * carriedDigit);
    const shows = (written, slip) => gap(written, slip) <= noise || !isShort(written)
      || ((written.digits >= 2 || slip.isDirect) && !isRough(written));
    const isSame = (written, target) => gap(written, target) <= noise + 1e-12 * Math.abs(target.value);

    const isExact = (written, target, steady) => isSame(written, target) || (written.lastDigit && !isShort(written)
      ? toTheDigit(written, steady)
      : steady.some((value) => Math.abs(value - written.value) <= noise));

    function isClose(written, target, reach) {
      const [low, high] = target.spread;
      return (gap(written, target) <= reach && low - noise <= written.value && written.value <= high + noise)
        || (written.digits > 6 && gap(written, target) <= 2e-6 * Math.abs(target.value))
        || (isShort(written) && hasEnoughDigits(written) && toTheDigit(written, target.steady));
    }

    function fit(written, target) {
      const size = Math.abs(target.value), [low, high] = target.spread;
      if (tolerance) {
        const allowed = Math.max(tolerance.abs ?? 0, (tolerance.rel ?? 0) * size);
        if (gap(written, target) > allowed * (1 + 1e-9) && !isSame(written, target)) return NONE;
      }
      if (isExact(written, target, target.steady)) return EXACT;
      const reach = Math.max((written.lastDigit / carriedDigit) * (high - low), forCredit * size);
      return tolerance || isClose(written, target, reach) ? CLOSE : NONE;
    }

    function gives(written, slip) {
      if (slip.verdict === "convention") return fit(written, slip);
      const finest = written.lastDigit / carriedDigit || Infinity;
      if (isExact(written, slip, slip.steady.filter((_, i) => steadyDigits[i] <= 1.01 * finest))) return EXACT;
      return isClose(written, slip, forBlame * Math.abs(slip.value)) ? CLOSE : NONE;
    }

    function isNearerASlip(written) {
      const least = toTheDigit(written, [right.value], false) ? noise : gap(written, right);
      return question.slips[0].some((slip) => slip.verdict === "wrong" && gap(written, slip) < least);
    }

    function singleSlip(written) {
      const reach = 30 * (right.spread[1] - right.spread[0] + written.lastDigit) + Math.max(0, ...Object.values(tolerance ?? {}));
      const digitsOff = (slip) => Math.floor(gap(written, slip) / carriedDigit + 0.5);
      for (const slips of question.slips) {
        const [first] = slips
          .filter((slip) => gap(written, slip) <= reach + 0.2 * Math.abs(slip.value))
          .filter((slip) => gap(written, slip) < gap(written, right) && gives(written, slip) && shows(written, slip))
          .sort((a, b) => gives(written, b) - gives(written, a) || digitsOff(a) - digitsOff(b) || b.isDirect - a.isDirect);
        if (first) return first;
      }
      return written.value * right.value < 0 && gives(written, question.negative) ? question.negative : null;
    }

    function roundedEarly(written) {
      if (tolerance || !right.hasty.length || !hasEnoughDigits(written)) return null;
      const off = gap(written, right), size = Math.abs(right.value);
      const isTheirs = right.hasty.some((value) => Math.abs(value - written.value) <= written.lastDigit / 2 + noise);
      const furthest = Math.max(...right.hasty.map((value) => Math.abs(value - right.value)));
      return (isTheirs && off <= 0.1 * size) || (off <= 1.5 * furthest && off <= 5e-4 * size) ? question.early : null;
    }

    const twoAtOnce = (written) => question.pairs.find((pair) => gap(written, pair) <= noise
      || (written.digits >= (pair.isDirect ? 3 : 5) && toTheDigit(written, [pair.value])));

    const options = readings(text);
    if (!options.length) return null;
    if (options.some((written) => fit(written, right) === EXACT || (fit(written, right) && !isNearerASlip(written)))) {
      return right;
    }
    for (const written of options) {
      const slip = singleSlip(written) ?? (fit(written, right) ? null : roundedEarly(written))
        ?? (isRough(written) ? null : twoAtOnce(written));
      if (slip) return slip;
    }
    const [written] = options.sort((a, b) => gap(a, right) - gap(b, right));
    if (question.otherSide && fit(written, question.otherSide) === EXACT) return question.otherSide;
    return isRough(written) ? question.rough : written.digits < 2 ? question.oneDigit : question.wrong;
  }

  function threshold(text) {
    const clean = text.replace(/[−–]/g, "-").replace(/(?<=\d)(?: +[^\W\d]\w*)+$/, "");
    const [point, comma] = [oneNumber(clean, "."), oneNumber(clean, ",")];
    return clean.includes("%") || (point && comma && clean.includes(",")) ? undefined : (point ?? comma)?.value;
  }

  function judgeCondition(feature, condition, missing) {
    if (/^(is )?(present|missing)/.test(condition)) return feature.present;
    const [, sign, rest] = condition.match(/^(<=|=<|≤|>=|=>|≥|!=|≠|<>|==|=|in |is |<|>) *(.*)$/) ?? [];
    if (!sign || Boolean(feature.levels) === /^(<=?|=<|≤|>=?|=>|≥)$/.test(sign)) return null;
    let place;
    if (feature.levels) {
      const names = feature.levels.map((level) => level.toLowerCase());
      place = names.indexOf(names.includes(rest) ? rest : rest.replace(/^[{['" ]+|[}\]'" ]+$/g, ""));
    } else {
      const limit = threshold(rest), takesEqual = /^(<=|=<|≤|>)$/.test(sign);
      place = limit === undefined ? -1 : feature.values.filter((x) => x < limit || (takesEqual && x === limit)).length;
    }
    const isMirrored = /^(>=?|=>|≥|!=|≠|<>)$/.test(sign), outcomes = feature.outcomes[place] ?? [];
    return outcomes[missing ? ((missing === "left") !== isMirrored ? 1 : 2) : 0] ?? outcomes[0];
  }

  function judgeChoice(text, { words, features }) {
    text = text.trim().toLowerCase();
    if (Object.hasOwn(words, text)) return words[text];
    const ending = text.replace(/\?$/, "").match(/^(.*?)(?:[,;( ]+(?:missing (?:goes |go )?(left|right)|(or missing))\)?)?$/);
    const [condition, missing] = [ending[1], ending[2] ?? (ending[3] && "left")];
    const fitting = features.filter(({ levels, range }) => !levels && range[0] < threshold(text) && threshold(text) <= range[1]);
    if (fitting.length === 1) return judgeCondition(fitting[0], `< ${text}`);
    return features
      .filter(({ name }) => condition.startsWith(name.toLowerCase()))
      .sort((a, b) => b.name.length - a.name.length)
      .map((feature) => judgeCondition(feature, condition.slice(feature.name.length).trim(), missing))
      .find(Boolean);
  }

  function judge(text, cell, shared) {
    const outcome = cell.words ? judgeChoice(text, cell) : judgeNumber(text, cell, shared);
    const { verdict, reply, topics } = outcome ?? { verdict: "unreadable", reply: "" };
    return { verdict, topics, reply: reply.replace("{answer}", () => text.slice(0, 60).replace(/^-/, "−")) };
  }

  // Several answers on one line, as in `grading/typed_columns.py`.
  function answersIn(text, counts) {
    const inner = text.trim()
      .replace(/^[^-+\d=][^=,;]{0,12}=(?!.*=) */, "")
      .replace(/^(?:[a-z.]*[([{])+((?:[^()[\]{}]|\([^()]*\))*)[)\]}]+$/, "$1")
      .replace(/,? and /g, ", ");
    const lists = [/[;|\t]/, /,\s/, /[,;]?\s+/, /[,;]/, /[,;\s]+/]
      .map((separator) => inner.split(separator).map((piece) => piece.trim()).filter(Boolean))
      .filter((pieces) => pieces.length > 1 && pieces.every((piece) => readings(piece).length));
    const isOneNumber = /^(?:[^\s,;]*,\d+|[-−]?\d+ +\d+\/\d+)$/.test(inner);
    return lists.find((pieces) => counts.includes(pieces.length))
      ?? (isOneNumber ? null : lists.sort((a, b) => b.length - a.length)[0]) ?? [/^[([{]/.test(text) ? inner : text];
  }

  // One line typed to a question. `open` numbers its cells that have no right answer yet.
  function reply(text, question, open, shared) {
    const { cells } = question, isColumn = cells.length > 1;
    const fill = (form, values) => form.replace(/\{(\w+)\}/g, (_, name) => values[name]);
    const typed = isColumn ? answersIn(text, [open.length, cells.length]) : [text];
    if (![1, open.length, cells.length].includes(typed.length)) {
      return { verdict: "unreadable", open, reply: fill(shared.wrongCount, { typed: typed.length, wanted: open.length }) };
    }
    const asked = typed.length === cells.length ? [...cells.keys()] : open;
    const items = typed.map((each, i) => ({ at: asked[i], ...judge(each, cells[asked[i]], shared) }));
    const urgency = (item) => shared.byUrgency.indexOf(item.verdict);
    const [lead] = [...items].sort((a, b) => urgency(a) - urgency(b));
    if (lead.verdict === "unreadable") return { verdict: lead.verdict, open, reply: question.unreadable };
    const missed = items.filter(({ verdict }) => verdict === "wrong" || verdict === "rough");
    const left = [...missed.map(({ at }) => at), ...asked.slice(items.length)];
    const isPlain = !isColumn || (lead.reply === shared.right && !left.length);
    const lines = [isPlain ? lead.reply : fill(shared.ofARow, { row: cells[lead.at].row, reply: lead.reply })];
    if (isColumn && left.length) lines.push(fill(shared.stillOpen, { rows: left.map((at) => cells[at].row).join(", ") }));
    return { verdict: lead.verdict, topics: lead.topics, open: left, reply: lines.join("\n") };
  }

  return { answersIn, readings, reply };
})();
