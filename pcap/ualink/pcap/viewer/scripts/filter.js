// Turns what is typed in the filter box into tests of transactions and of flits.

class FilterError extends Error {}

const FILTER_TERMS = {
  "tag:0x1f  tag:8-15": "a tag, or a range",
  "id:3  src:3  dst:3": "an accelerator at either end, or at one",
  "addr:0x40  addr:0x40-0x7f  addr:0x40:64": "touching an address, a range, or a base and a size",
  "cmd:read,writefull": "a command, by name or number",
  "status:error  status:cmpto": "any status but OKAY, or one by name or number",
  "is:ciphertext": "protected, and opened by no key",
  "is:open  is:poisoned  is:cut  is:unknown":
    "unanswered; poisoned; cut off; lacking its Request or its address",
  "latency:>200": "in ns, or the capture's cycles or records",
  "vc:1  port:0  dir:a": "its VC, its port, or the direction of its Request",
};

function parseNumber(text) {
  const digits = text.replaceAll("_", "");
  if (!/^(\d+|0x[0-9a-f]+)$/.test(digits))
    throw new FilterError(`“${text}” is not a number such as 31 or 0x1f`);
  return BigInt(digits);
}

/** The first and the last. */
function parseRange(text) {
  const [, first, mark, rest] = text.match(/^([^-:]*)([-:]?)(.*)$/);
  const start = parseNumber(first);
  const last = !mark ? start : mark === ":" ? start + parseNumber(rest) - 1n : parseNumber(rest);
  if (last < start) throw new FilterError(`“${text}” is an empty range`);
  return [start, last];
}

function within(text) {
  const [first, last] = parseRange(text).map(Number);
  return (value) => first <= value && value <= last;
}

function oneOf(choices, text) {
  if (Object.hasOwn(choices, text)) return choices[text];
  throw new FilterError(`“${text}” is none of ${Object.keys(choices).join(", ")}`);
}

/** By number, or by any of `names` but those that only spell a number out. */
function namedOrWithin(text, names, more = {}) {
  if (/^\d/.test(text)) return within(text);
  const letters = (name) => name.toLowerCase().replace(/[\s_-]/g, "");
  const named = Object.entries(names).filter(([, name]) => !/\d/.test(name));
  const tests = named.map(([code, name]) => [letters(name), (value) => value === Number(code)]);
  return oneOf({ ...Object.fromEntries(tests), ...more }, letters(text));
}

class FilterParser {
  #capture;
  #wording;
  #transactionTexts = null;

  constructor(capture, wording) {
    this.#capture = capture;
    this.#wording = wording;
  }

  /**
   * Null for an empty filter. `text` tests the text of a flit or a note, and is null unless the
   * filter is all words.
   */
  parse(typed) {
    const words = [];
    const tests = [];
    for (const [, minus, quoted, bare] of typed
      .toLowerCase()
      .matchAll(/(-?)(?:"([^"]*)"?|(\S+))/g)) {
      const [, name, values] = bare?.match(/^([a-z]+)[:=](.*)$/) ?? [];
      if (name && !values) continue; // It is still being typed.
      const word = quoted ?? bare;
      if (!name) words.push((text) => text.includes(word) !== Boolean(minus));
      const holds = name ? this.#term(name, values) : this.#word(word);
      tests.push(minus ? (row) => !holds(row) : holds);
    }
    if (!tests.length) return null;
    return {
      transaction: (row) => tests.every((holds) => holds(row)),
      text:
        words.length === tests.length
          ? (text) => words.every((holds) => holds(text.toLowerCase()))
          : null,
    };
  }

  #word(word) {
    const wording = this.#wording;
    const { transactions, taps } = this.#capture;
    this.#transactionTexts ??= Array.from(transactions.head, (head, row) =>
      `${taps[transactions.tap[row]].name} ${wording.transfer(head)} ${wording.result(row)}`.toLowerCase(),
    );
    return (row) => this.#transactionTexts[row].includes(word);
  }

  #term(name, values) {
    const capture = this.#capture;
    const { transfers, transactions, wire } = capture;
    const { head, request } = transactions;
    const ofHead = (column) => (row) => column[head[row]];
    const ofRequest = (column) => (row) => (request[row] === NONE ? NONE : column[request[row]]);
    const source = (row) => (request[row] === NONE ? transfers.dst : transfers.src)[head[row]];
    const compared =
      (read, parse = within) =>
      (text) => {
        const holds = parse(text);
        return (row) => holds(read(row));
      };
    const terms = {
      tag: compared(ofHead(transfers.tag)),
      id: (text) => anyOf([terms.src(text), terms.dst(text)]),
      src: compared(source),
      dst: compared(ofRequest(transfers.dst)),
      addr: (text) => this.#touching(parseRange(text)),
      cmd: compared(ofRequest(transfers.cmd), (text) => namedOrWithin(text, wire.commands)),
      status: compared(
        (row) => transactions.status[row],
        (text) => namedOrWithin(text, wire.statuses, { error: (status) => status > 0 }),
      ),
      is: (text) => this.#state(text),
      latency: (text) => this.#latency(text),
      vc: compared(ofHead(transfers.vc)),
      port: compared(ofHead(transfers.port)),
      dir: compared(
        (row) => capture.wayOf(row),
        (text) => within(oneOf({ a: "0", b: "1" }, text)),
      ),
    };
    const term = oneOf(terms, name.replace(/^address$/, "addr").replace(/^command$/, "cmd"));
    return anyOf(values.split(",").filter(Boolean).map(term));
  }

  #state(text) {
    const capture = this.#capture;
    const { transactions, transfers, marks } = capture;
    const lacksAddress = (row) => transfers.region[row] === NONE && transfers.offset[row] !== NONE;
    const states = {
      open: (row) => capture.isOpen(row),
      poisoned: (row) => Boolean(transactions.marks[row] & marks.POISONED),
      cut: (row) => Boolean(transactions.marks[row] & marks.CUT_OFF),
      ciphertext: (row) => capture.isCiphertext(transactions, row),
      unknown: (row) =>
        transactions.request[row] === NONE || lacksAddress(transactions.request[row]),
    };
    return oneOf(states, text);
  }

  #latency(text) {
    const [, sign, amount] = text.match(/^([<>])(\d+\.?\d*)$/) ?? [];
    if (!sign) throw new FilterError(`“${text}” is not a bound such as >200 or <50`);
    const bound = amount * (this.#capture.unit === "ps" ? 1000 : 1);
    return (row) => {
      const latency = this.#capture.latencyOf(row);
      return latency !== null && (sign === ">" ? latency > bound : latency < bound);
    };
  }

  /** An address has more bits than a Number. One that is not known touches nothing. */
  #touching([first, last]) {
    const { transactions, transfers, wire } = this.#capture;
    const shift = BigInt(wire.tl.regionLsb);
    return (row) => {
      const request = transactions.request[row];
      if (request === NONE || transfers.region[request] === NONE) return false;
      const start =
        (BigInt(transfers.region[request]) << shift) + BigInt(transfers.offset[request]);
      if (!this.#capture.isCiphertext(transfers, request))
        return start <= last && first < start + BigInt(transfers.size[request]);
      const hidden = BigInt(wire.hiddenBytes);
      return start / hidden <= last / hidden && first / hidden <= start / hidden;
    };
  }
}

function anyOf(tests) {
  return (row) => tests.some((holds) => holds(row));
}
