// The tables of tables.py, and the ways from a row of one to the rows of another.

const FLITS_BEFORE_A_REPLAY = 6000;

class Capture {
  #chunks = new Chunks();

  constructor(facts, tables) {
    Object.assign(this, facts, tables);
    const { flits, parts, transfers, transactions, notes, credits } = tables;
    if (this.unit === "records") {
      for (const table of [flits, transfers, notes, credits]) table.when = table.record;
      transactions.ended = transactions.ended_record;
    }
    for (const column of ["when", "record", "tap"]) {
      transactions[column] = Float64Array.from(transactions.head, (row) => transfers[column][row]);
    }
    const byTransfer = inTimeOrder(transfers);
    flits.compare = inTimeOrder(flits);
    notes.compare = inTimeOrder(notes);
    credits.compare = inTimeOrder(credits);
    transactions.compare = (a, b) => byTransfer(transactions.head[a], transactions.head[b]);
    for (const table of [flits, notes, credits, transactions]) {
      table.order = sortedRows(table.count, table.compare);
    }

    this.layers = [...new Set(flits.layer)].map((text) => this.texts[text]);
    const dl = this.texts.indexOf("dl");
    this.isDl = (flit) => flits.layer[flit] === dl;
    const isPiece = (part) => this.isDl(parts.flit[part]);
    this.piecesOf = inverse(parts.owner, flits.count, isPiece);
    this.partsOfTransfer = inverse(parts.owner, transfers.count, (part) => !isPiece(part));
    this.transfersOf = inverse(transfers.transaction, transactions.count);
    this.copiesOf = inverse(flits.original, flits.count);

    const { when, order } = flits.count ? flits : notes;
    [this.start, this.end] = [when[order[0]] ?? 0, when[order.at(-1)] ?? 0];
  }

  layerOf(flit) {
    return this.texts[this.flits.layer[flit]];
  }

  bytesOf(flit) {
    const { chunk, at, size } = this.flits;
    return this.#chunks.bytes(chunk[flit], at[flit], size[flit]);
  }

  partsOf(flit) {
    const { first_part: first, original, count } = this.flits;
    const own = original[flit] === NONE ? flit : original[flit];
    const end = own + 1 < count ? first[own + 1] : this.parts.count;
    return Array.from({ length: end - first[own] }, (_, place) => first[own] + place);
  }

  /** TL flits for a DL flit, and transfers for any other. */
  ownersIn(flit) {
    return distinct(this.partsOf(flit).map((part) => this.parts.owner[part]));
  }

  transfersIn(flit) {
    const owners = this.ownersIn(flit);
    return this.isDl(flit) ? distinct(owners.flatMap((inner) => this.ownersIn(inner))) : owners;
  }

  transactionsIn(flit) {
    return distinct(this.transfersIn(flit).map((transfer) => this.transfers.transaction[transfer]));
  }

  /** The DL flits that carry a TL flit, with their replays. */
  carriersOf(flit) {
    const originals = distinct(this.piecesOf(flit).map((part) => this.parts.flit[part]));
    return [...originals, ...originals.flatMap(this.copiesOf)].sort(this.flits.compare);
  }

  /** The first DL flit that its sender replays after this one, if that comes soon. */
  nextReplayAfter(flit) {
    const { order, when, record, tap, way, marks } = this.flits;
    const from = this.placeOfMoment(when[flit], record[flit]);
    const isIt = (row) =>
      marks[row] & this.marks.REPLAYED && tap[row] === tap[flit] && way[row] === way[flit];
    return order.subarray(from, from + FLITS_BEFORE_A_REPLAY).find(isIt) ?? NONE;
  }

  flitsOfTransfer(transfer) {
    return distinct(this.partsOfTransfer(transfer).map((part) => this.parts.flit[part]));
  }

  flitsOfTransaction(transaction) {
    const flits = this.transfersOf(transaction).flatMap((each) => this.flitsOfTransfer(each));
    return distinct(flits).sort(this.flits.compare);
  }

  /** The place in `flits.order` of the first flit that is not before this moment and record. */
  placeOfMoment(moment, record = 0) {
    const { order, when, record: records } = this.flits;
    return firstNot(
      order.length,
      (at) => (when[order[at]] - moment || records[order[at]] - record) < 0,
    );
  }

  flitOfRecord(moment, record) {
    const flit = this.flits.order[this.placeOfMoment(moment, record)];
    return this.flits.record[flit] === record ? flit : NONE;
  }

  isOpen(transaction) {
    return this.transactions.ended[transaction] === NONE;
  }

  /** Of a transfer or a transaction. */
  isCiphertext(table, row) {
    return Boolean(table.marks[row] & this.marks.CIPHERTEXT);
  }

  isEncrypted(flit) {
    return this.taps[this.flits.tap[flit]].encrypted;
  }

  latencyOf(transaction) {
    const { request, ended, when } = this.transactions;
    if (this.isCiphertext(this.transactions, transaction)) return null;
    if (request[transaction] === NONE || this.isOpen(transaction)) return null;
    return ended[transaction] - when[transaction];
  }

  /** Of its Request, even where only a Response is in the capture. */
  wayOf(transaction) {
    const { head, request } = this.transactions;
    return this.transfers.way[head[transaction]] ^ (request[transaction] === NONE);
  }

  isMessage(note) {
    return this.texts[this.notes.kind[note]] === "message";
  }
}
