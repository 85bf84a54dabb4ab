// A cycle of UPLI: each channel's beat, the credits that are returned, and the handshake.

function drawUpliCycle(drawing, context, flit, bytes) {
  const { parts, texts, wire } = context.capture;
  const beats = new Map(
    context.capture.partsOf(flit).map((part) => [texts[parts.kind[part]], parts.owner[part]]),
  );
  const pins = wire.upli.parts.map((layout) => {
    const from = (first) => bytes.subarray(first + layout.at, first + layout.at + layout.size);
    return { layout, word: numberOf(from(0)), unknown: numberOf(from(wire.upli.cycleBytes)) };
  });
  for (const each of pins.filter(({ layout }) => beats.has(layout.name))) {
    const ciphertext = context.isEncrypted ? ciphertextIn(each, wire) : {};
    drawBeat(drawing, each, ownerHeading(context, beats.get(each.layout.name)), ciphertext);
    drawing.legend();
  }
  for (const { layout, word, unknown } of pins.filter(({ layout }) => !beats.has(layout.name))) {
    const valid = layout.fields.find((field) => field.key === "vld");
    // The other signals of an idle channel mean nothing.
    if (valid && !bitsOf(word | unknown, valid.lsb, valid.bits)) continue;
    const title = layout.name[0].toUpperCase() + layout.name.slice(1);
    const fields = drawing.layout(drawing.group(title), layout, word, { unknown });
    if (valid && layout.bits <= 2 * BITS_IN_A_ROW) drawing.bitMap(title, fields);
    drawing.legend();
  }
}

/** ISOLATE is not encrypted, nor is poisoned data, nor a WriteFull's enables, which are ones. */
function ciphertextIn({ layout, word }, wire) {
  const values = Object.fromEntries(
    layout.fields.map(({ key, lsb, bits }) => [key, bitsOf(word, lsb, bits)]),
  );
  if (!("data" in values) && Number(values.status) === wire.isolate) return {};
  const isClear = { data: values.poisoned, enables: values.enables === BigInt.asUintN(64, -1n) };
  return Object.fromEntries(Object.entries(layout.ciphertext).filter(([key]) => !isClear[key]));
}

function drawBeat(drawing, { layout, word, unknown }, heading, ciphertext) {
  const group = drawing.group(layout.name, heading);
  const isWanted = (field) => field.key !== "data";
  const options = { unknown, prefix: layout.name, isWanted, ciphertext };
  const fields = drawing.layout(group, layout, word, options);
  drawing.bitMap(`${layout.name}: its signals side by side`, fields);
  const [data, enables] = ["data", "enables"].map((key) =>
    layout.fields.find((field) => field.key === key),
  );
  if (!data) return;
  const lanesOf = (bits) =>
    Uint8Array.from({ length: data.bits / 8 }, (_, lane) =>
      Number(bitsOf(bits, data.lsb + 8 * lane, 8)),
    );
  const [lanes, masks] = [lanesOf(word), lanesOf(unknown)];
  const isEnabled = (lane) =>
    !enables || ciphertext.enables || bitsOf(word, enables.lsb + lane, 1) === 1n;
  const count = lanes.filter((_, lane) => isEnabled(lane)).length;
  const enabled = drawing.field(group, {
    name: data.name,
    value: counted(count, "lane"),
    meaning: ciphertext.data,
    hue: HUE_OF.data,
  });
  const disabled =
    count < lanes.length &&
    drawing.field(group, { name: "not enabled", value: counted(lanes.length - count, "lane") });
  const textAt = (lane) => (masks[lane] ? "XX" : hexOfByte(lanes[lane]));
  drawing.byteMap(
    `${data.name}, by lane`,
    lanes,
    (lane) => (isEnabled(lane) ? enabled : disabled),
    { textAt },
  );
}
