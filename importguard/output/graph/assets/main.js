// Holds the page's state and connects its controls.

class App {
  constructor(model) {
    this.model = model;
    this.camera = new Camera(byId("canvas"), byId("world"));
    this.views = this.listViews();
    show(byId("view"), this.views.map((view) => html("option", {}, view.name)));
    for (const entry of document.querySelectorAll("#legend .change")) entry.hidden = model.since === null;
    this.listen();
    this.open(this.views[0]);
  }

  listViews() {
    const { model } = this;
    const views = model.tangles.map((tangle) => ({
      name: `T${tangle.number}: ${tangle.title} (${counted(tangle.nodes.length, "module")})`,
      tangle,
      scene: (chain) => tangleScene(tangle, chain),
      overview: (chain) => tangleOverview(this, tangle, chain),
    }));
    if (model.since !== null) {
      const changed = model.arrows.filter((arrow) => arrow.change);
      const view = {
        name: `Changes since ${model.since} (${counted(changed.length, "import")})`,
        scene: () => changesScene(changed, model.since),
        overview: () => changesOverview(this, changed, model.since),
      };
      views.splice(changed.length ? 0 : views.length, 0, view);
    }
    const name = `All (${counted(model.nodes.length, "module")})`;
    return [...views, { name, scene: () => wholeScene(model), overview: () => wholeOverview(this, model) }];
  }

  listen() {
    byId("view").addEventListener("change", () => this.open(this.views[byId("view").selectedIndex]));
    byId("zoom-in").addEventListener("click", this.camera.actionFor("+"));
    byId("zoom-out").addEventListener("click", this.camera.actionFor("-"));
    byId("fit").addEventListener("click", this.camera.actionFor("0"));
    byId("canvas").addEventListener("click", (event) => event.target === byId("canvas") && this.select(null));
    byId("search").addEventListener("input", () => this.search());
    byId("search").addEventListener("keydown", (event) => {
      const [best] = event.key === "Enter" ? this.search() : [];
      if (!best) return;
      this.select(best);
      byId("details").focus();
    });
    document.addEventListener("keydown", (event) => this.onKey(event));
    window.addEventListener("resize", () => this.camera.open(this.camera.size));
  }

  onKey(event) {
    if (event.key === "Escape") return this.dismiss();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
    const cameraAction = event.target.closest("aside") ? undefined : this.camera.actionFor(event.key);
    const action = event.key === "/" ? () => byId("search").focus() : cameraAction;
    if (!action) return;
    event.preventDefault();
    action();
  }

  open(view, chain = view.tangle?.chains[0]) {
    Object.assign(this, { view, chain });
    byId("view").selectedIndex = this.views.indexOf(view);
    document.body.classList.toggle("raises", Boolean(chain?.error));
    show(byId("overview"), view.overview(chain));
    this.draw(view.scene(chain));
    this.select(null);
  }

  openTangle(tangle) {
    this.open(this.views.find((view) => view.tangle === tangle));
    byId("view").focus();
  }

  followChain(chain) {
    this.open(this.view, chain);
    byId("chain-picker").focus();
  }

  draw(scene, ...controls) {
    const prefix = (scene.tangle ?? this.model).prefix;
    show(byId("caption"), scene.caption, prefix && ` Names are relative to ${prefix}.`, " ", controls);
    this.picture = new Picture(scene, this.chain, this.camera, (item) => this.select(item));
  }

  drawNeighbours(node, wantedArrow) {
    const back = () => {
      this.open(this.view, this.chain);
      byId("canvas").focus();
    };
    this.draw(neighbourhoodScene(node, wantedArrow), html("button", { id: "back", click: back }, "Back"));
  }

  isolate(node) {
    this.drawNeighbours(node);
    this.select(node);
  }

  // Selects a node, an arrow or nothing. What the picture lacks is drawn with its neighbours.
  select(item) {
    const isArrow = Boolean(item?.from);
    if (item && !this.picture.parts.has(item)) this.drawNeighbours(isArrow ? item.from : item, isArrow && item);
    this.selection = item;
    this.picture.highlight(item);
    this.showDetails(item && (isArrow ? arrowDetails(this, item) : nodeDetails(this, item)));
  }

  dismiss() {
    const origin = this.picture.parts.get(this.selection?.from ?? this.selection)?.elements[0] ?? byId("canvas");
    if (byId("details").contains(document.activeElement)) origin.focus();
    this.select(null);
  }

  showDetails(content) {
    const details = byId("details");
    const hadFocus = details.contains(document.activeElement);
    details.hidden = !content;
    show(details, content && html("button", { class: "close", click: () => this.dismiss() }, "Close"), content);
    details.scrollTop = 0;
    if (hadFocus) details.focus();
  }

  // Lists and returns the modules that match the search box, shortest name first.
  search() {
    const query = byId("search").value.trim().toLowerCase();
    const isMatch = (node) => query && [node.name, node.path].some((text) => text.toLowerCase().includes(query));
    const matches = this.model.nodes.filter(isMatch).sort((one, other) => one.name.length - other.name.length);
    this.select(null);
    this.showDetails(query && searchDetails(this, matches));
    return matches;
  }
}

function start(model) {
  if (model.nodes.length) return new App(linkModel(model));
  for (const element of document.querySelectorAll("main, header > :not(h1)")) element.hidden = true;
  Object.assign(byId("empty"), { hidden: false, textContent: model.emptyMessage });
}

start(JSON.parse(byId("model").textContent));
