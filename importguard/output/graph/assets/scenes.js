// Chooses what to draw. A scene is {nodes, arrows, caption}, and is always small enough to lay out and to read.

const MAX_NODES = 80;
const MAX_ARROWS = 300;
const MAX_NEIGHBOURS = 20;
const CHAIN_ENDS = 6;
const MAX_CUTS = 8;

// Replaces the model's indexes by the objects that they refer to.
function linkModel(model) {
  const { nodes, arrows, tangles } = model;
  for (const node of nodes) Object.assign(node, { outgoing: [], incoming: [] });
  for (const arrow of arrows) {
    Object.assign(arrow, { from: nodes[arrow.from], to: nodes[arrow.to] });
    arrow.from.outgoing.push(arrow);
    arrow.to.incoming.push(arrow);
  }
  tangles.forEach((tangle, index) => {
    tangle.number = index + 1;
    tangle.nodes = tangle.nodes.map((node) => nodes[node]);
    tangle.nodes.forEach((node, place) => Object.assign(node, { tangle, shortLabel: tangle.labels[place] }));
    for (const step of tangle.chains.flatMap((chain) => chain.steps)) {
      Object.assign(step, { node: nodes[step.node], arrow: arrows[step.arrow] });
    }
    for (const cut of tangle.cuts) {
      cut.arrow = arrows[cut.arrow];
      if (cut.arrow) cut.arrow.advice ??= cut.advice;
    }
  });
  return model;
}

const endsOf = (arrows) => unique(arrows.flatMap((arrow) => [arrow.from, arrow.to]));
const isDrawable = (nodes, arrows) => nodes.length <= MAX_NODES && arrows.length <= MAX_ARROWS;
const sizeOf = (nodes, arrows) => `${counted(nodes.length, "module")}, ${counted(arrows.length, "import")}`;

function arrowsAmong(nodes) {
  const members = new Set(nodes);
  return nodes.flatMap((node) => node.outgoing.filter((arrow) => members.has(arrow.to)));
}

function tangleScene(tangle, chain) {
  const arrows = arrowsAmong(tangle.nodes);
  const size = sizeOf(tangle.nodes, arrows);
  if (isDrawable(tangle.nodes, arrows)) return { tangle, nodes: tangle.nodes, arrows, caption: `${size}.` };

  const steps = chain?.steps ?? [];
  const shownSteps = steps.filter((_, index) => index < CHAIN_ENDS || index >= steps.length - CHAIN_ENDS);
  const marked = unique([...shownSteps, ...tangle.cuts.slice(0, MAX_CUTS)].map((item) => item.arrow));
  const nodes = unique([...shownSteps.map((step) => step.node), ...endsOf(marked)]);
  if (!nodes.length) return tooLarge(tangle.nodes, arrows);
  const chainPart = shownSteps.length < steps.length ? "both ends of the chain" : "the chain";
  const cutPart = tangle.cuts.length > MAX_CUTS ? `the first ${MAX_CUTS} imports to cut` : "the best cut";
  const caption = `${size}: too many to draw. Showing ${chainPart} and ${cutPart}; search for any other module.`;
  return { tangle, nodes, arrows: marked, caption };
}

function wholeScene({ nodes, arrows }) {
  return isDrawable(nodes, arrows) ? { nodes, arrows, caption: `${sizeOf(nodes, arrows)}.` } : tooLarge(nodes, arrows);
}

function changesScene(changed, since) {
  const fits = isDrawable(endsOf(changed), changed);
  const arrows = fits ? changed : changed.slice(0, MAX_NODES / 2);
  const caption = `${counted(changed.length, "import")} changed since ${since}.`;
  return { nodes: endsOf(arrows), arrows, caption: fits ? caption : `${caption} Showing the first ${arrows.length}.` };
}

function tooLarge(nodes, arrows) {
  const degree = (node) => node.incoming.length + node.outgoing.length;
  const scene = neighbourhoodScene(nodes.reduce((best, node) => (degree(node) > degree(best) ? node : best)));
  return { ...scene, caption: `${sizeOf(nodes, arrows)}: too many to draw; search for a module. ${scene.caption}` };
}

// `wanted` is an arrow of `node` that must not be among those left out.
function neighbourhoodScene(node, wanted) {
  const interest = (arrow) => Number(Boolean(arrow.crashing || arrow.cut || arrow.change));
  const foremost = (arrows) => [...arrows].sort((a, b) => interest(b) - interest(a)).slice(0, MAX_NEIGHBOURS);
  const arrows = unique([wanted, ...foremost(node.incoming), ...foremost(node.outgoing)]);
  const total = unique([...node.incoming, ...node.outgoing]).length;
  const share = arrows.length < total ? `${arrows.length} of the ${counted(total, "import")}` : "the imports";
  return { nodes: unique([node, ...endsOf(arrows)]), arrows, caption: `Showing ${share} to and from ${node.name}.` };
}
