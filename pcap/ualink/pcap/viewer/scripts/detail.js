// The pane on the right: the chosen finding, transaction and flit in full.

const MOST_LINKED_FLITS = 12;

class Detail {
  #latest = null;

  /** `actions` has `chooseFlit` and `chooseTransfer`. */
  constructor(capture, wording, actions) {
    Object.assign(this, { capture, wording, actions });
  }

  async show(chosen) {
    const { capture, wording } = this;
    const { flit, note, transaction, transfer } = (this.#latest = chosen);
    const pane = byId("detail");
    pane.ariaBusy = "true";
    const bytes = flit === NONE ? null : await capture.bytesOf(flit);
    const damage = bytes && (await damageOf(capture, flit, bytes));
    if (chosen !== this.#latest) return;

    const transfers =
      transaction === NONE ? distinct([transfer]) : capture.transfersOf(transaction);
    const cards = [
      note !== NONE && this.#noteCard(note),
      transfers.length && this.#transactionCard(chosen, transfers),
    ];
    byId("cards").replaceChildren(...cards.filter(Boolean));
    if (bytes) {
      const drawing = new Drawing();
      const draw = { dl: drawDlFlit, tl: drawTlFlit, upli: drawUpliCycle }[capture.layerOf(flit)];
      const isEncrypted = capture.isEncrypted(flit);
      const context = { capture, wording, chosen, damage, isEncrypted, ...this.actions };
      draw(drawing, context, flit, bytes);
      byId("bitmap").replaceChildren(this.#flitHeading(flit), drawing.element());
    } else {
      const why =
        chosen.when === null
          ? "Choose a transaction or a flit."
          : "No flit on this page belongs to that.";
      byId("bitmap").replaceChildren(make("p.empty", why));
    }
    hideTooltip();
    pane.ariaBusy = "false";
  }

  #noteCard(note) {
    const { kind, title, text, evidence } = this.wording.note(note);
    const place = make("p.faint", this.wording.place(this.capture.notes, note));
    if (!evidence) return make(`div.card.${kind}`, make("h3", title), make("p", text), place);
    const rule = this.capture.rules[title];
    const facts = make(
      "dl",
      ["expected", "actual"].flatMap((name) => [make("dt", name), make("dd", evidence[name])]),
    );
    const history = make(
      "details",
      make("summary", "What led to it"),
      evidence.history.map((line) => make("p.code", line)),
    );
    const heading = make("h3", `${kind.toUpperCase()} ${title}`);
    return make(
      `div.card.${kind}`,
      heading,
      make("p", `${rule.text} (${rule.section})`),
      facts,
      place,
      evidence.history.length && history,
    );
  }

  #transactionCard({ transaction, flit }, transfers) {
    const { capture, wording } = this;
    const lines = transfers.map((transfer) => {
      const flits = capture.flitsOfTransfer(transfer);
      const where = flits.length ? this.#flitLinks(flits, flit) : "in no flit on this page";
      const when = wording.moment(capture.transfers.when[transfer]);
      return make(
        "p",
        wording.transfer(transfer),
        make("br"),
        make("span.faint", `${when}: `, where),
      );
    });
    if (transaction === NONE) return make("div.card", make("h3", "In no transaction"), lines);
    const latency = capture.latencyOf(transaction);
    const after = latency === null ? "" : ` after ${wording.span(latency)}`;
    const request = capture.transactions.request[transaction];
    const doubt = capture.isCiphertext(capture.transactions, transaction)
      ? "Its tag is ciphertext, so nothing pairs with it. A star marks what has ciphertext in it."
      : request === NONE
        ? "Its Request came before the capture or a gap in it, or could not be read."
        : wording.address(request).includes("?") &&
          "The capture never loads its cache entry, so the top of its address is unknown.";
    const heading = make("h3", `Transaction: ${wording.result(transaction)}${after}`);
    return make("div.card", heading, doubt && make("p.unknown", doubt), lines);
  }

  #flitLinks(flits, current = NONE) {
    const links = flits.slice(0, MOST_LINKED_FLITS).flatMap((flit, place) => {
      const name = place ? this.wording.flit(flit).split(" ")[1] : this.wording.flit(flit);
      return [
        place && ", ",
        flit === current ? make("b", name) : link(() => this.actions.chooseFlit(flit), name),
      ];
    });
    return make("span", links, flits.length > MOST_LINKED_FLITS && ", …");
  }

  #flitHeading(flit) {
    const { capture, wording } = this;
    const { flits } = capture;
    const original = flits.original[flit] === NONE ? flit : flits.original[flit];
    const copies = [original, ...capture.copiesOf(original)].sort(flits.compare);
    const relatives = [
      ["carried in", capture.carriersOf(flit)],
      ["a replay of", copies[0] === flit ? [] : [copies[0]]],
      ["replayed as", copies.slice(copies.indexOf(flit) + 1)],
    ].filter(([, rows]) => rows.length);
    const place = wording.place(flits, flit, capture.layerOf(flit) !== "upli");
    return make(
      "div.flit-heading",
      make("h3", wording.flit(flit), " ", make("span.about", capture.texts[flits.label[flit]])),
      make(
        "p.faint",
        place,
        relatives.flatMap(([how, rows]) => [`; ${how} `, this.#flitLinks(rows)]),
      ),
    );
  }
}
