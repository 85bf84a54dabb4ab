// The rows of the lists of findings, transactions and flits.

class Rows {
  constructor(capture, wording) {
    this.capture = capture;
    this.wording = wording;
  }

  finding(row) {
    const { notes } = this.capture;
    const { kind, title, text } = this.wording.note(row);
    const said = make("span", make("b", title), " ", make("span.faint", text));
    return make(
      `div.finding.${kind}`,
      this.#time(notes, row),
      this.#way(notes, row, notes.way[row]),
      titled(said),
    );
  }

  transaction(row) {
    const { capture, wording } = this;
    const { transactions, transfers } = capture;
    const head = transactions.head[row];
    const hasRequest = transactions.request[row] !== NONE;
    const latency = capture.latencyOf(row);
    const isCiphertext = capture.isCiphertext(transactions, row);
    const address = hasRequest || isCiphertext ? wording.address(head) : "Request not seen";
    const isUnknown = !hasRequest || isCiphertext || address.includes("?");
    const mood = wording.troubles(transactions, row)
      ? "bad"
      : capture.isOpen(row)
        ? "open"
        : "faint";
    return make(
      "div.transaction",
      this.#time(transactions, row),
      this.#way(transactions, row, capture.wayOf(row)),
      hasRequest || isCiphertext
        ? titled(make("span", wording.name(head)))
        : make("span.unknown", "unknown"),
      titled(make(isUnknown ? "span.code.unknown" : "span.code", address)),
      make("span.number.roomy", transfers.size[head] > 0 && String(transfers.size[head])),
      make("span.code", wording.tag(head)),
      titled(
        make(
          "span",
          hasRequest ? `${transfers.src[head]}→${transfers.dst[head]}` : `${transfers.dst[head]}→?`,
        ),
      ),
      make("span.roomy", String(transfers.vc[head])),
      titled(make(`span.${mood}`, wording.result(row))),
      make("span.number", latency !== null && wording.time(latency)),
    );
  }

  flit(row) {
    const { capture, wording } = this;
    const { flits, marks } = capture;
    const layer = capture.layerOf(row);
    const moods = ["IDLE", "DAMAGED", "REPLAYED", "UNREAD"].filter(
      (name) => flits.marks[row] & marks[name],
    );
    const contents = layer === "dl" ? this.#dlContents(row) : this.#chips(row, layer);
    return make(
      ["div.flit", layer, ...moods].join(".").toLowerCase(),
      this.#time(flits, row),
      this.#way(flits, row, layer === "upli" ? NONE : flits.way[row]),
      make("span.number.faint.roomy", String(flits.record[row])),
      titled(make("span.which", wording.flit(row))),
      make("span.contents", contents),
    );
  }

  #time(table, row) {
    return make("span.time", this.wording.time(table.when[row]));
  }

  #way(table, row, way) {
    const { taps } = this.capture;
    const badge = way !== NONE && make(`span.way.${WAYS[way]}`, WAYS[way]);
    return titled(make("span", badge, taps.length > 1 && ` ${taps[table.tap[row]].name}`));
  }

  #dlContents(row) {
    const { flits, parts, texts, marks } = this.capture;
    const count = this.capture.ownersIn(row).length;
    const isUnread = (flits.marks[row] & (marks.UNREAD | marks.DAMAGED)) === marks.UNREAD;
    const holds = isUnread ? "contents unknown" : count && counted(count, "TL flit");
    const hasMessage = this.capture
      .partsOf(row)
      .some((part) => texts[parts.kind[part]] === "alternative sector");
    const message = hasMessage && make("span.chip.message", "DL message");
    return [texts[flits.label[row]], holds && make("span.faint", ` · ${holds}`), " ", message];
  }

  #chips(row, layer) {
    const { capture } = this;
    const label = capture.texts[capture.flits.label[row]];
    const names = capture.partsOf(row).map((part) => this.#partName(part));
    if (layer === "upli" && label.endsWith("credits")) names.push(["credit", "credits"]);
    if (!names.length)
      return capture.flits.marks[row] & capture.marks.IDLE && layer === "tl" ? "idle" : label;
    const chips = new Map(names.map(([mood, name]) => [name, mood]));
    return [...chips].map(([name, mood]) => make(`span.chip.${mood}`, name));
  }

  /** Its colour and its words. */
  #partName(part) {
    const { parts, texts, transfers } = this.capture;
    const [kind, owner] = [texts[parts.kind[part]], parts.owner[part]];
    const tag = owner === NONE ? "?" : this.wording.tag(owner);
    if (kind === "field" && owner === NONE) {
      return parts.detail[part] === this.capture.wire.tl.flowControl
        ? ["credit", "credits"]
        : ["poison", "bad field"];
    }
    if (kind === "message" || kind === "auth_tags") return ["message", kind.replace("_", " ")];
    if (kind === "unknown") return ["data", kind];
    if (kind === "poison") return ["poison", `poison ${tag}`];
    if (["data", "byte_enables", "OrigData"].includes(kind))
      return ["data", `${kind.replace("byte_", "")} ${tag}`];
    if (owner === NONE) return ["data", `${kind} of no transaction`];
    if (transfers.cmd[owner] !== NONE) return ["request", `${this.wording.name(owner)} ${tag}`];
    return ["response", `${this.wording.name(owner).replace("Response", "Rsp")} ${tag}`];
  }
}
