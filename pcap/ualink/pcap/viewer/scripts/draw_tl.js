// A TL flit: each half as control fields, data, byte enables, tags or a message.

/** What a heading of the legend says of the transfer that a part belongs to. */
function ownerHeading({ wording, chosen, capture, chooseTransfer }, transfer) {
  if (transfer === NONE) return {};
  const transaction = capture.transfers.transaction[transfer];
  const isChosen =
    transfer === chosen.transfer || (transaction !== NONE && transaction === chosen.transaction);
  return { about: wording.transfer(transfer), go: () => chooseTransfer(transfer), isChosen };
}

function drawTlFlit(drawing, context, flit, bytes) {
  const { capture } = context;
  const { parts, texts, marks, wire } = capture;
  const own = capture.partsOf(flit);
  const flitMarks = capture.flits.marks[flit];
  ["Lower", "Upper"].forEach((name, place) => {
    const half = {
      name: `${name} half`,
      bit: `M${place} = ${flitMarks & [marks.M0, marks.M1][place] ? 1 : 0}`,
      bytes: bytes.subarray((place * bytes.length) / 2, ((place + 1) * bytes.length) / 2),
      sector: place * wire.tl.sectors,
    };
    const inHalf = own.filter((part) => Math.floor(parts.sector[part] / wire.tl.sectors) === place);
    const kind = inHalf.length ? texts[parts.kind[inHalf[0]]] : "field";
    if (flitMarks & marks.UNREAD || kind === "unknown") {
      const field = { name: "unknown", value: "", isUnknown: true };
      drawPlainHalf(drawing, half, "unknown", { about: texts[capture.flits.label[flit]] }, field);
    } else if (kind !== "field") drawOtherHalf(drawing, context, half, kind, inHalf[0], own);
    else if (place) drawNopHalf(drawing, half);
    else drawControlHalf(drawing, context, half, inHalf);
  });
}

function drawControlHalf(drawing, context, half, fieldParts) {
  const { parts, wire } = context.capture;
  const { sectorBits, sectors } = wire.tl;
  const word = numberOf(half.bytes);
  const fields = [];
  const nops = [];
  for (let sector = 0; sector < sectors;) {
    const part = fieldParts.find((each) => parts.sector[each] === sector);
    if (part === undefined) {
      if (nops.at(-1)?.end === sector) nops.at(-1).end++;
      else nops.push({ first: sector, end: sector + 1 });
      sector++;
      continue;
    }
    const layout = wire.tl.fields[parts.detail[part]];
    const group = drawing.group(
      `Sector ${sector}: ${layout.name}`,
      ownerHeading(context, parts.owner[part]),
    );
    const base = sector * sectorBits;
    const ciphertext = context.isEncrypted ? layout.ciphertext : {};
    fields.push(...drawing.layout(group, layout, word >> BigInt(base), { base, ciphertext }));
    sector += layout.bits / sectorBits;
  }
  const unlisted = { title: "Control", fields: [] };
  for (const { first, end } of nops) {
    const place = { lsb: first * sectorBits, bits: (end - first) * sectorBits, pattern: 0n };
    fields.push(drawing.field(unlisted, { name: "NOP", value: "", isFolded: true, ...place }));
  }
  drawing.bitMap(`${half.name}: control (${half.bit}), by sector, bit 31 to 0`, fields, {
    rowLabel: String,
  });
}

function drawNopHalf(drawing, half) {
  const isZero = !numberOf(half.bytes);
  const field = { name: "NOP", value: isZero ? "0" : "not 0", hue: isZero ? null : HUE_OF.bad };
  drawPlainHalf(drawing, half, "mandatory NOP", {}, field);
}

function drawPlainHalf(drawing, half, what, heading, field) {
  const whole = drawing.field(drawing.group(`${half.name}: ${what}`, heading), field);
  drawing.byteMap(`${half.name}: ${what} (${half.bit}), by byte`, half.bytes, () => whole);
}

function drawOtherHalf(drawing, context, half, kind, part, allParts) {
  const { parts, wire } = context.capture;
  const [owner, number] = [parts.owner[part], parts.detail[part]];
  const heading = ownerHeading(context, owner);
  const size = half.bytes.length;
  if (kind === "auth_tags") return drawAuthTags(drawing, context, half, allParts);
  const sealed = context.isEncrypted ? { meaning: "ciphertext" } : {};
  if (kind === "byte_enables") {
    const value = hex(numberOf(half.bytes));
    const field = { name: "Byte enables", value, hue: HUE_OF.enables, ...sealed };
    return drawPlainHalf(drawing, half, "byte enables", heading, field);
  }
  if (owner === NONE && kind !== "message")
    heading.about = "of a transfer that began before the capture";
  if (kind === "data") {
    const lanes = `lanes ${(number % 2) * size} to ${(number % 2) * size + size - 1}`;
    const value = owner === NONE ? "beat unknown" : `beat ${number >> 1}, ${lanes}`;
    const field = { name: "Data", value, hue: HUE_OF.data, ...sealed };
    return drawPlainHalf(drawing, half, "data", heading, field);
  }
  const group = drawing.group(`${half.name}: ${kind}`, heading);
  const hue = kind === "poison" ? HUE_OF.bad : HUE_OF.message;
  const meaning = wire.tl.messageTypes[half.bytes[0]] ?? "reserved";
  const type = drawing.field(group, {
    name: "Message type",
    value: hex(half.bytes[0], 2),
    meaning,
    hue,
    isStrong: true,
  });
  const rest = drawing.field(group, {
    name: "Payload",
    value: hex(numberOf(half.bytes.subarray(1))),
    hue,
  });
  drawing.byteMap(`${half.name}: ${kind} (${half.bit}), by byte`, half.bytes, (at) =>
    at ? rest : type,
  );
}

function drawAuthTags(drawing, { capture, wording }, half, allParts) {
  const size = capture.wire.tl.authTagBits / 8;
  const owners = distinct(allParts.map((part) => capture.parts.owner[part]));
  const group = drawing.group(`${half.name}: AuthTags`);
  const slots = Array.from({ length: half.bytes.length / size }, (_, slot) =>
    drawing.field(group, {
      name: `AuthTag ${slot}`,
      value: hex(numberOf(half.bytes.subarray(slot * size, (slot + 1) * size))),
      meaning: slot < owners.length ? `of tag ${wording.tag(owners[slot])}` : "unused",
      hue: slot < owners.length ? HUES[slot] : null,
    }),
  );
  drawing.byteMap(
    `${half.name}: AuthTags (${half.bit}), by byte`,
    half.bytes,
    (at) => slots[Math.floor(at / size)],
  );
}
