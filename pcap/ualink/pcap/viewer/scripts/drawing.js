// The picture of one flit: coloured maps of its bits or bytes, and a legend of the same fields.

const BITS_IN_A_ROW = 32;
// The fields that one looks for most have the same colour in every layout.
const HUES_OF_FIELDS = {
  ftype: 30,
  cmd: 300,
  op: 300,
  tag: 255,
  seq: 255,
  addr: 90,
  status: 90,
  src: 145,
  dst: 190,
};
const HUES = [55, 225, 340, 120, 280];
const HUE_OF = {
  request: 250,
  response: 150,
  data: 200,
  enables: 100,
  message: 310,
  header: 60,
  bad: 25,
};

/** Little-endian. */
function numberOf(bytes) {
  return bytes.reduceRight((number, byte) => (number << 8n) | BigInt(byte), 0n);
}

function bitsOf(word, lsb, bits) {
  return BigInt.asUintN(bits, word >> BigInt(lsb));
}

function hexOfByte(byte) {
  return byte.toString(16).padStart(2, "0");
}

function spelt(value, unknown, bits) {
  if (!unknown) return value > 9n ? hex(value) : String(value);
  const digits = Math.ceil(bits / 4);
  const masks = hex(unknown, digits);
  return [...hex(value, digits)]
    .map((digit, at) => (at > 1 && masks[at] !== "0" ? "X" : digit))
    .join("");
}

function valueAndMeaning({ value, meaning }) {
  return meaning ? `${value} (${meaning})` : value;
}

class Drawing {
  #sections = [];
  #groups = [];
  /** Each has a name, a value and a place, as text, and a hue unless it means nothing. */
  fields = [];

  /** A heading of the legend. `go` is what a click on it chooses. */
  group(title, { about, go, isChosen } = {}) {
    this.#groups.push({ title, about, go, isChosen, fields: [] });
    return this.#groups.at(-1);
  }

  /** Of the groups so far, below the maps so far. */
  legend() {
    this.#sections.push(...this.#groups.splice(0).map((group) => this.#legendOf(group)));
  }

  field(group, field) {
    this.fields.push({ ...field, group, id: this.fields.length });
    group.fields.push(this.fields.at(-1));
    return this.fields.at(-1);
  }

  /** The fields of `word`, which lies `base` bits into its map. `unknown` has the bits that are X. */
  layout(group, layout, word, options = {}) {
    const { base = 0, unknown = 0n, prefix = "", isWanted = () => true, ciphertext = {} } = options;
    const fields = layout.fields.map((field, place) => ({ ...field, place })).filter(isWanted);
    return fields.reverse().map(({ key, name, lsb, bits, meanings, place }) => {
      const [value, mask] = [bitsOf(word, lsb, bits), bitsOf(unknown, lsb, bits)];
      return this.field(group, {
        name: name.slice(name.startsWith(prefix) ? prefix.length : 0) || name,
        value: spelt(value, mask, bits),
        meaning: mask ? "X or Z" : (ciphertext[key] ?? meanings?.[value]),
        place: `${bits > 1 ? `bits ${lsb + bits - 1}:${lsb}` : `bit ${lsb}`} of ${layout.source}`,
        hue: /^(reserved|spare)/.test(key)
          ? null
          : (HUES_OF_FIELDS[key] ?? HUES[place % HUES.length]),
        lsb: base + lsb,
        bits,
        pattern: value,
        isUnknown: Boolean(mask),
      });
    });
  }

  /** As the specification draws it: a row for each 32 bits, with bit 0 at the top right. */
  bitMap(title, fields, { firstRow = 0, rowLabel = (row) => String(BITS_IN_A_ROW * row) } = {}) {
    const map = make("div.map.bits");
    const end = Math.max(...fields.map(({ lsb, bits }) => lsb + bits));
    for (let row = firstRow; row * BITS_IN_A_ROW < end; row++) {
      const low = row * BITS_IN_A_ROW;
      const inRow = fields.filter(({ lsb, bits }) => lsb < low + BITS_IN_A_ROW && low < lsb + bits);
      // A field of whole rows with nothing to show takes up only one.
      const rows = inRow[0]?.isFolded ? inRow[0].bits / BITS_IN_A_ROW : 1;
      const label = rows > 1 ? `${rowLabel(row)}–${row + rows - 1}` : rowLabel(row);
      map.append(
        make("span.ruler", label),
        make(
          "div.cells",
          inRow.map((field) => this.#run(field, low)),
        ),
      );
      row += rows - 1;
    }
    this.#sections.push(make("section", make("h4", title), map));
  }

  #run(field, rowLsb) {
    const low = Math.max(field.lsb, rowLsb);
    const end = Math.min(field.lsb + field.bits, rowLsb + BITS_IN_A_ROW);
    const digits = bitsOf(field.pattern, low - field.lsb, end - low)
      .toString(2)
      .padStart(end - low, "0");
    const ticks = [...digits].map((digit) => make(digit === "1" ? "i.set" : "i"));
    const words = [field.name, field.meaning ?? field.value].filter(Boolean).join(" ");
    // About two letters fit in the width of a bit.
    const label = [words, `${field.name} ${field.value}`, field.name, field.value].find(
      (text) => text.length <= 1.9 * (end - low),
    );
    const run = this.#coloured(
      make("span.run", make("span", label), make("span.ticks", ticks)),
      field,
    );
    run.style.gridArea = `1 / ${rowLsb + BITS_IN_A_ROW - end + 1} / 2 / span ${end - low}`;
    return run;
  }

  /** In order of address. `fieldAt` gives the field of each byte, and `textAt` its two letters. */
  byteMap(title, bytes, fieldAt, { across = 16, textAt = (at) => hexOfByte(bytes[at]) } = {}) {
    const map = make("div.map.bytes");
    map.style.setProperty("--across", across);
    for (let first = 0; first < bytes.length; first += across) {
      const cells = Array.from(bytes.subarray(first, first + across), (byte, place) => {
        const at = first + place;
        const cell = this.#coloured(make(byte ? "span" : "span.zero", textAt(at)), fieldAt(at));
        cell.classList.toggle("begins", place > 0 && fieldAt(at) !== fieldAt(at - 1));
        cell.dataset.byte = `byte ${at} = 0x${textAt(at)}`;
        return cell;
      });
      map.append(make("span.ruler", String(first)), make("div.cells", cells));
    }
    this.#sections.push(make("section", make("h4", title), map));
  }

  #coloured(element, field) {
    element.dataset.field = field.id;
    element.classList.add(field.hue == null ? "blank" : "hued");
    element.classList.toggle("hatched", Boolean(field.isUnknown));
    element.classList.toggle("strong", Boolean(field.isStrong));
    element.classList.toggle("followed", Boolean(field.isChosen));
    element.classList.toggle("goes", Boolean(field.go));
    element.style.setProperty("--hue", field.hue ?? 0);
    return element;
  }

  #legendOf({ title, about, go, isChosen, fields }) {
    const entries = fields.map((field) => {
      const name = field.go ? link(field.go, field.name) : field.name;
      return this.#coloured(
        make("li", make("span.name", name), " ", make("span.code", valueAndMeaning(field))),
        field,
      );
    });
    const heading = make(
      "h4",
      title,
      about && " ",
      about && (go ? link(go, about) : make("span.about", about)),
    );
    return make(
      isChosen ? "section.legend.chosen" : "section.legend",
      heading,
      make("ul", entries),
    );
  }

  element() {
    this.legend();
    const element = make("div", this.#sections);
    const fieldOf = (event) => this.fields[event.target.closest("[data-field]")?.dataset.field];
    const light = (field) => {
      for (const each of element.querySelectorAll("[data-field]")) {
        each.classList.toggle("lit", Number(each.dataset.field) === field?.id);
      }
    };
    element.addEventListener("pointerover", (event) => light(fieldOf(event)));
    element.addEventListener("pointermove", (event) => this.#explain(event, fieldOf(event)));
    element.addEventListener("pointerleave", () => [light(), hideTooltip()]);
    element.addEventListener(
      "click",
      (event) => event.target.closest(".map") && fieldOf(event)?.go?.(),
    );
    return element;
  }

  #explain(event, field) {
    if (!field) return hideTooltip();
    const lines = [field.tells, event.target.dataset.byte, field.place, field.group.title];
    const heading = make(
      "div",
      make("b", field.name),
      field.value && " = ",
      make("span.code", valueAndMeaning(field)),
    );
    showTooltip(event, heading, ...lines.map((line) => line && make("div.faint", line)));
  }
}
