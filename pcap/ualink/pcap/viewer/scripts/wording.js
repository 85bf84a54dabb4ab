// Numbers, times and rows as text.

const WAYS = ["a", "b"];
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 3 });
const TENTHS = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});

function hex(value, digits = 1) {
  return `0x${value.toString(16).padStart(digits, "0")}`;
}

function counted(count, noun) {
  return `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

class Wording {
  constructor(capture) {
    this.capture = capture;
    this.unitName = { ps: "ns", cycles: "cycle", records: "record" }[capture.unit];
  }

  /** Without its unit, for a column. */
  time(when) {
    return this.capture.unit === "ps" ? TENTHS.format(when / 1000) : WHOLE.format(when);
  }

  moment(when) {
    const { unit } = this.capture;
    return unit === "ps" ? `${FINE.format(when / 1000)} ns` : `${this.unitName} ${this.time(when)}`;
  }

  span(amount) {
    return this.capture.unit === "ps" ? `${this.time(amount)} ns` : counted(amount, this.unitName);
  }

  place(table, row, hasWay = true) {
    const { taps, unit } = this.capture;
    const parts = [
      unit !== "records" && this.moment(table.when[row]),
      `record ${WHOLE.format(table.record[row])}`,
      taps[table.tap[row]].name,
      hasWay && `direction ${WAYS[table.way[row]]}`,
    ];
    return parts.filter(Boolean).join(", ");
  }

  /** With question marks for the bits that the capture cannot know. */
  address(transfer) {
    if (this.capture.transfers.offset[transfer] === NONE) return "";
    return this.#marked(transfer, this.#address(transfer));
  }

  #address(transfer) {
    const { region, offset } = this.capture.transfers;
    if (!region[transfer]) return hex(offset[transfer]);
    const low = hex(offset[transfer], this.capture.wire.tl.regionLsb / 4).slice(2);
    return (region[transfer] === NONE ? "0x???" : hex(region[transfer])) + low;
  }

  tag(transfer) {
    return this.#marked(transfer, hex(this.capture.transfers.tag[transfer], 3));
  }

  /** A star is for ciphertext, where there is no room for the word. */
  #marked(transfer, text) {
    return this.capture.isCiphertext(this.capture.transfers, transfer) ? `${text}*` : text;
  }

  #protection(transfer) {
    const { transfers, texts, marks } = this.capture;
    if (transfers.marks[transfer] & marks.UNAUTHENTICATED) return " [not authenticated]";
    const fields = transfers.ciphertext[transfer];
    return fields === NONE ? "" : ` [ciphertext: ${texts[fields]}]`;
  }

  name(transfer) {
    return this.capture.texts[this.capture.transfers.name[transfer]];
  }

  /** A compressed Response does not name its source. */
  ids(transfer) {
    const { cmd, src, dst } = this.capture.transfers;
    return cmd[transfer] === NONE
      ? `to ID ${dst[transfer]}`
      : `ID ${src[transfer]} to ${dst[transfer]}`;
  }

  /** What is wrong with a transfer or a transaction, if anything. */
  troubles(table, row) {
    const { marks, wire } = this.capture;
    const troubles = [
      table.status[row] > 0 && wire.statuses[table.status[row]],
      table.marks[row] & marks.POISONED && "poisoned",
      table.marks[row] & marks.CUT_OFF && "cut off",
    ];
    return troubles.filter(Boolean).join(", ");
  }

  transfer(row) {
    const { transfers, wire } = this.capture;
    const size = transfers.cmd[row] === NONE ? transfers.data_bytes[row] : transfers.size[row];
    const parts = [
      `${this.name(row)} ${this.address(row)}`.trim(),
      size > 0 && `${size} B`,
      `tag ${this.tag(row)}`,
      `VC ${transfers.vc[row]}`,
      this.ids(row),
      transfers.status[row] === 0 && wire.statuses[0],
      this.troubles(transfers, row),
    ];
    return parts.filter(Boolean).join(", ") + this.#protection(row);
  }

  result(transaction) {
    const { capture } = this;
    const troubles = this.troubles(capture.transactions, transaction);
    if (capture.isCiphertext(capture.transactions, transaction))
      return troubles ? `ciphertext, ${troubles}` : "ciphertext";
    const meetsAGap = capture.transactions.marks[transaction] & capture.marks.MEETS_A_GAP;
    const state = meetsAGap ? "not followed beyond a gap" : "open";
    if (capture.isOpen(transaction)) return troubles ? `${state}, ${troubles}` : state;
    return troubles || capture.wire.statuses[0];
  }

  flit(row) {
    const number = this.capture.flits.number[row];
    const layer = this.capture.layerOf(row);
    return `${layer === "upli" ? "Cycle" : layer.toUpperCase()} ${number === NONE ? "?" : number}`;
  }

  /** The texts of a message, an event or a violation. */
  note(row) {
    const { notes, texts } = this.capture;
    const [kind, title, text] = [notes.kind, notes.title, notes.text].map(
      (each) => texts[each[row]],
    );
    if (kind !== "fail" && kind !== "warn") return { kind, title, text };
    const evidence = JSON.parse(text);
    return {
      kind,
      title,
      text: `expected ${evidence.expected}; actual ${evidence.actual}`,
      evidence,
    };
  }
}
