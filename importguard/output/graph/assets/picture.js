// Draws a scene as SVG, and highlights parts of it.

const LINE_STYLES = {
  package: { columns: 24, characterWidth: 6.1, height: 12 },
  leaf: { columns: 20, characterWidth: 7.3, height: 14 },
};

// From back to front. Bundled arrows overlap, so highlighted ones must come after faded ones.
const PAINT_ORDER = [
  ".plain:not(.near)",
  ":not(.near, .label, .followed)",
  ":not(.near, .label)",
  ":not(.near)",
  ".plain",
  ":not(.label)",
  "*",
];

// Monospace fonts give East Asian characters two columns.
const columnsOf = (text) => sum([...text].map((character) => (character >= "\u2e80" ? 2 : 1)));

function wrapped(text, kind) {
  const lines = [];
  for (const word of text.match(/__init__|[^._/]{1,32}[._/]?|[._/]/gu) ?? []) {
    if (lines.length && columnsOf(lines.at(-1) + word) <= LINE_STYLES[kind].columns) lines.push(lines.pop() + word);
    else lines.push(word);
  }
  return lines.map((line) => ({ text: line, kind, ...LINE_STYLES[kind] }));
}

function labelIn({ tangle }, node) {
  if (!tangle) return node.label;
  return node.tangle === tangle ? node.shortLabel : node.name;
}

// A node's box: its package in small type above its own name, both wrapped, so that long names stay narrow.
function boxFor(node, label) {
  const split = label.lastIndexOf(".") + 1;
  const lines = [...wrapped(label.slice(0, split), "package"), ...wrapped(label.slice(split), "leaf")];
  const width = Math.max(36, ...lines.map((line) => columnsOf(line.text) * line.characterWidth)) + 16;
  return { node, lines, width, height: sum(lines.map((line) => line.height)) + 14 };
}

const TAG_HEIGHT = 18;
const tagWidth = (text) => text.length * 6.7 + 11;

// Gives each edge the first of its anchors at which its tag covers no earlier tag, if there is one.
function chooseAnchors(edges) {
  const taken = [];
  for (const edge of edges) {
    const width = tagWidth(edge.words);
    const isFree = ({ x, y }) =>
      taken.every((other) => Math.abs(other.x - x) * 2 >= other.width + width || Math.abs(other.y - y) >= TAG_HEIGHT);
    edge.anchor = (edge.words && edge.anchors.find(isFree)) || edge.anchors[0];
    if (edge.words) taken.push({ ...edge.anchor, width });
  }
}

function tag(text, { x, y }, kind = "") {
  const width = tagWidth(text);
  return svg(
    "g",
    { class: `tag ${kind}`, transform: `translate(${x} ${y})` },
    svg("rect", { x: -width / 2, y: -TAG_HEIGHT / 2, width, height: TAG_HEIGHT, rx: TAG_HEIGHT / 2 }),
    svg("text", { y: 4 }, text),
  );
}

class Picture {
  // `chain` is numbered and emphasised; `select` is called with a node or an arrow.
  constructor(scene, chain, camera, select) {
    Object.assign(this, { scene, chain, camera, select, steps: chain?.steps ?? [] });
    const boxes = new Map(scene.nodes.map((node) => [node, boxFor(node, labelIn(scene, node))]));
    const edges = scene.arrows.map((arrow) => this.edgeFor(arrow, boxes));
    const size = boxes.size ? layOut([...boxes.values()], edges, camera.viewport) : { width: 1, height: 1 };
    chooseAnchors(edges);

    // Maps each node and arrow to its elements and its place.
    this.parts = new Map();
    for (const edge of edges) this.parts.set(edge.arrow, { elements: this.drawArrow(edge), point: edge.anchor });
    const readingOrder = [...boxes.values()].sort((one, other) => one.y - other.y || one.x - other.x);
    for (const box of readingOrder) this.parts.set(box.node, { elements: [this.drawNode(box)], point: box });

    this.arrowLayer = svg("g");
    show(camera.world, this.arrowLayer, readingOrder.flatMap((box) => this.parts.get(box.node).elements));
    this.highlight(null);
    camera.open(size);
  }

  edgeFor(arrow, boxes) {
    const { crashing, cut, implicit, change } = arrow;
    const followed = this.steps.some((step) => step.arrow === arrow);
    const raises = this.chain?.error && this.steps.at(-1)?.arrow === arrow;
    const changes = { added: change === "added", removed: change === "removed" };
    const plain = !(crashing || cut || change || followed);
    return {
      arrow,
      from: boxes.get(arrow.from),
      to: boxes.get(arrow.to),
      preferUpward: cut,
      style: namesOf({ arrow, crashing, cut, implicit, followed, plain, ...changes }).join(" "),
      words: namesOf({ cut, raises, crash: crashing && !this.chain, ...changes }).join(", "),
    };
  }

  // The tag is an element of its own, so that it can be painted above every line.
  drawArrow({ arrow, style, words, path, head, anchor }) {
    const click = () => this.select(arrow);
    const line = svg(
      "g",
      { class: style, click },
      svg("title", {}, `${arrow.place}\n${arrow.source}`),
      svg("path", { class: "target", d: path }),
      svg("path", { class: "line", d: path }),
      svg("path", { class: "head", d: head }),
    );
    return words ? [line, svg("g", { class: `${style} label`, click }, tag(words, anchor))] : [line];
  }

  drawNode(box) {
    const { node, lines, width, height, x, y } = box;
    const numbers = this.steps.flatMap((step, index) => (step.node === node ? [index + 1] : []));
    let baseline = 4 - height / 2;
    const attributes = {
      class: numbers.length ? "node followed" : "node",
      transform: `translate(${x} ${y})`,
      tabindex: 0,
      role: "button",
      "aria-label": node.name,
      click: () => this.select(node),
      focus: () => this.camera.reveal(box),
      keydown: (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.select(node);
        byId("details").focus();
      },
    };
    return svg(
      "g",
      attributes,
      svg("title", {}, node.name),
      svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 6 }),
      lines.map((line) => svg("text", { class: line.kind, y: (baseline += line.height) }, line.text)),
      numbers.length > 0 && tag(numbers.join(","), { x: -width / 2, y: -height / 2 }, "step"),
      node.tangle && !this.scene.tangle && tag(`T${node.tangle.number}`, { x: width / 2 - 4, y: -height / 2 - 2 }),
    );
  }

  // Fades all but a node with its neighbours, or an arrow with its ends. Without a selection nothing fades.
  highlight(selection) {
    const touches = (arrow) => [arrow, arrow.from, arrow.to].includes(selection);
    const arrows = this.scene.arrows.filter(touches);
    const near = new Set([selection, ...arrows, ...endsOf(arrows)]);
    this.camera.world.classList.toggle("narrowed", Boolean(selection));
    for (const [item, { elements }] of this.parts) {
      for (const { classList } of elements) {
        classList.toggle("near", near.has(item));
        classList.toggle("selected", item === selection);
      }
    }
    const depth = (element) => PAINT_ORDER.findIndex((selector) => element.matches(selector));
    const arrowElements = this.scene.arrows.flatMap((arrow) => this.parts.get(arrow).elements);
    show(this.arrowLayer, arrowElements.sort((one, other) => depth(one) - depth(other)));
    if (selection) this.camera.reveal(this.parts.get(selection).point);
  }
}
