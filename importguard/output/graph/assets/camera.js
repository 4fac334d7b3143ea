// Pans and zooms the picture, by pointer, wheel and keyboard.

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
const DRAG_THRESHOLD = 4;
const LEGIBLE_SCALE = 0.5;

class Camera {
  constructor(canvas, world) {
    Object.assign(this, { canvas, world, x: 0, y: 0, scale: 1, size: { width: 1, height: 1 } });
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    // The click that ends a drag must not change the selection.
    canvas.addEventListener("click", (event) => this.dragged && event.detail && event.stopPropagation(), true);
  }

  get viewport() {
    return this.canvas.getBoundingClientRect();
  }

  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  // Shows a new picture whole, or its top if the whole would be illegible.
  open(size) {
    this.size = size;
    this.fit(LEGIBLE_SCALE);
  }

  fit(minimumScale = 0.02) {
    const { width, height } = this.viewport;
    const scale = clamp(Math.min(width / this.size.width, height / this.size.height), minimumScale, 1.3);
    this.moveTo((width - this.size.width * scale) / 2, Math.max(0, (height - this.size.height * scale) / 2), scale);
  }

  zoom(factor, x = this.viewport.width / 2, y = this.viewport.height / 2) {
    const scale = clamp(this.scale * factor, 0.02, 4);
    const ratio = scale / this.scale;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  // Centres a point of the picture, unless it is in sight already.
  reveal(point) {
    const { width, height } = this.viewport;
    const [x, y] = [this.x + point.x * this.scale, this.y + point.y * this.scale];
    if (x < 0 || x > width || y < 0 || y > height) this.moveTo(this.x + width / 2 - x, this.y + height / 2 - y);
  }

  // Returns what a key does to the camera, if anything.
  actionFor(key) {
    const pan = (right, down) => () => this.moveTo(this.x - right * PAN_STEP, this.y - down * PAN_STEP);
    return {
      ArrowLeft: pan(-1, 0),
      ArrowRight: pan(1, 0),
      ArrowUp: pan(0, -1),
      ArrowDown: pan(0, 1),
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      0: () => this.fit(),
    }[key];
  }

  onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
    const { left, top } = this.viewport;
    this.zoom(Math.exp(-clamp(pixels, -120, 120) / 500), event.clientX - left, event.clientY - top);
  }

  onPress(event) {
    this.dragged = false;
    this.grip = { pointer: event.pointerId, x: event.clientX - this.x, y: event.clientY - this.y };
  }

  onMove(event) {
    if (!event.buttons) this.grip = null;
    if (this.grip?.pointer !== event.pointerId) return;
    const [x, y] = [event.clientX - this.grip.x, event.clientY - this.grip.y];
    this.dragged ||= Math.hypot(x - this.x, y - this.y) > DRAG_THRESHOLD;
    if (this.dragged) this.moveTo(x, y);
  }
}
