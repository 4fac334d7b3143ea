// The side panel's contents. Everything in the picture can also be reached from here, by keyboard.

const PAGE_SIZE = 30;
const CHAIN_HEADINGS = { crash: "Crashing chain", swallowed: "Swallowed error", cycle: "Shortest cycle" };

// A list that builds its items a page at a time, since it may have thousands.
function pagedList(items, draw, tagName = "ul") {
  const list = html(tagName);
  const addPage = () => {
    const start = list.children.length;
    const page = items.slice(start, start + PAGE_SIZE).map((item, index) => html("li", {}, draw(item, start + index)));
    list.append(...page);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${(items.length - list.children.length).toLocaleString("en")} left)`;
    return page;
  };
  const more = html("button", { class: "more", click: () => addPage()[0].querySelector("button")?.focus() });
  addPage();
  return html("div", {}, list, more);
}

// A button that selects `target`, or a plain row if the drawing lacks it.
function row(app, target, lines, { kind = "", number } = {}) {
  const content = [number && html("span", { class: "number" }, String(number)), html("div", {}, lines)];
  if (!target) return html("div", { class: `row ${kind}` }, content);
  return html("button", { class: `row ${kind}`, click: () => app.select(target) }, content);
}

// Lets long dotted names and paths wrap between their parts.
const breakable = (text) => text.split(/(?<=[./])/).flatMap((part) => [part, html("wbr")]);
const code = (text) => text && html("code", {}, breakable(text));
const muted = (text) => text && html("span", { class: "muted" }, breakable(text));

function marksOf({ crashing, cut, implicit, change }) {
  const marks = { "on a crashing chain": crashing, "in the best cut": cut, "runs the package's __init__": implicit };
  return [...namesOf(marks), change].filter(Boolean).join(", ");
}

function tangleOverview(app, tangle, chain) {
  const drawCut = (cut) => {
    const lines = [muted(cut.place), code(cut.arrow?.source || cut.imported), html("span", {}, cut.advice)];
    return row(app, cut.arrow, lines, { kind: "advice" });
  };
  return [
    html("h2", {}, tangle.title),
    html("p", {}, tangle.message),
    chain && chainSection(app, tangle, chain),
    tangle.cuts.length > 0 && html("h3", {}, `Best cut: ${counted(tangle.cuts.length, "import")}`),
    html("div", { id: "cuts" }, pagedList(tangle.cuts, drawCut)),
    tangle.notes.length > 0 && html("h3", {}, "Notes"),
    ...tangle.notes.map((note) => html("p", {}, note)),
  ];
}

function chainSection(app, tangle, chain) {
  const drawStep = (step, index) =>
    row(app, step.arrow ?? step.node, [muted(step.place), code(step.source)], { number: index + 1 });
  return html(
    "div",
    { id: "chain" },
    html("h3", {}, CHAIN_HEADINGS[chain.kind]),
    tangle.chains.length > 1 && chainPicker(app, tangle.chains, chain),
    chain.entry && html("p", {}, "When ", code(chain.entry), " is imported first:"),
    pagedList(chain.steps, drawStep, "ol"),
    chain.error && html("p", { class: "error" }, code(chain.error)),
    chain.entries &&
      html(
        "details",
        chain.entries.length <= 3 ? { open: "" } : {},
        html("summary", {}, `Raised by importing ${counted(chain.entries.length, "module")} first`),
        pagedList(chain.entries, code),
      ),
  );
}

function chainPicker(app, chains, chosen) {
  const describe = (chain, index) =>
    `${index + 1} of ${chains.length}: ${chain.kind}` + (chain.entry ? ` from ${chain.entry}` : "");
  const picker = html(
    "select",
    { id: "chain-picker", "aria-label": "Chain to show", change: () => app.followChain(chains[picker.selectedIndex]) },
    chains.map((chain, index) => html("option", {}, describe(chain, index))),
  );
  picker.selectedIndex = chains.indexOf(chosen);
  return picker;
}

function changesOverview(app, changed, since) {
  const draw = (arrow) => row(app, arrow, [muted(`${arrow.change}: ${arrow.place}`), code(arrow.source)]);
  return [html("h2", {}, `Changes since ${since}`), changed.length ? pagedList(changed, draw) : "No import changed."];
}

function wholeOverview(app, { nodes, tangles }) {
  const drawTangle = (tangle) =>
    html("button", { class: "row", click: () => app.openTangle(tangle) }, `T${tangle.number}: ${tangle.title}`);
  return [
    html("h2", {}, tangles.length ? counted(tangles.length, "tangle") : "No import cycles"),
    pagedList(tangles, drawTangle),
    html("h3", {}, counted(nodes.length, "module")),
    nodeList(app, nodes),
  ];
}

function nodeList(app, nodes) {
  return pagedList(nodes, (node) => row(app, node, code(node.name)));
}

function searchDetails(app, matches) {
  return [html("h2", {}, `${counted(matches.length, "module")} found`), nodeList(app, matches)];
}

function nodeDetails(app, node) {
  const section = (heading, arrows, end) => [
    html("h3", {}, `${heading} ${counted(arrows.length, "module")}`),
    pagedList(arrows, (arrow) => row(app, arrow, [code(arrow[end].name), muted(marksOf(arrow))])),
  ];
  return [
    html("h2", {}, breakable(node.name)),
    html("p", {}, muted(node.path)),
    html("button", { id: "isolate", click: () => app.isolate(node) }, "Draw only its neighbours"),
    ...section("Imports", node.outgoing, "to"),
    ...section("Imported by", node.incoming, "from"),
  ];
}

function arrowDetails(app, arrow) {
  return [
    html("h2", {}, breakable(arrow.place)),
    html("p", {}, code(arrow.source)),
    html("p", {}, muted(marksOf(arrow))),
    arrow.advice && html("p", { class: "row advice" }, arrow.advice),
    html(
      "ul",
      {},
      html("li", {}, row(app, arrow.from, [muted("Importer"), code(arrow.from.name)])),
      html("li", {}, row(app, arrow.to, [muted("Imported"), code(arrow.to.name)])),
    ),
  ];
}
