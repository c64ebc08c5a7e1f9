// Shows one picture with its masks, and a panorama as a view that can be turned.
// A page opened from disk may draw the images beside it, but may neither read their pixels nor give them to
// WebGL. So the sphere is drawn as a mesh of small triangles on a plain canvas.
class Viewer {
  constructor(canvas, onTurn, onPick) {
    Object.assign(this, { canvas, onTurn, yaw: 0, pitch: 0, fov: 1.75, masks: [], part: null });
    this.sheet = document.createElement("canvas");
    const fingers = new Map();  // The last event of each pointer that is down
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      dragged = fingers.set(event.pointerId, event).size > 1 ? Infinity : 0;
    };
    canvas.onpointermove = (event) => {
      const last = fingers.get(event.pointerId);
      if (!last) return;
      fingers.set(event.pointerId, event);
      const other = [...fingers.values()].find((finger) => finger !== event);
      const apart = (first, second) => Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
      dragged += apart(event, last);
      if (other) this.look(this.yaw, this.pitch, (this.fov * (apart(last, other) + 1)) / (apart(event, other) + 1));
      else this.look(this.yaw - (event.clientX - last.clientX) / this.focal, this.pitch + (event.clientY - last.clientY) / this.focal);
    };
    canvas.onpointerup = (event) => {
      if (fingers.delete(event.pointerId) && dragged < 4) onPick(this.objectAt(event.offsetX, event.offsetY));
    };
    canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
    canvas.onwheel = (event) => {
      if (!this.part) return;
      event.preventDefault();
      this.look(this.yaw, this.pitch, this.fov * Math.exp(Math.sign(event.deltaY) / 10));
    };
    canvas.onkeydown = (event) => {
      const moves = { ArrowLeft: [-1, 0, 0], ArrowRight: [1, 0, 0], ArrowUp: [0, 1, 0], ArrowDown: [0, -1, 0], "+": [0, 0, -1], "-": [0, 0, 1] };
      if (!moves[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      const [right, up, wider] = moves[event.key].map((move) => (move * this.fov) / 10);
      this.look(this.yaw + right, this.pitch + up, this.fov + wider);
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  get focal() {
    return this.canvas.clientWidth / 2 / Math.tan(this.fov / 2);
  }

  look(yaw, pitch, fov = this.fov) {
    this.yaw = yaw;
    this.pitch = Math.max(-1.5, Math.min(1.5, pitch));
    this.fov = Math.max(0.3, Math.min(2.2, fov));
    this.onTurn();
    this.redraw();
  }

  // `part` says which shares of the sphere the image covers, or is null for an ordinary photograph.
  // Each mask has an object, a label, a colour, a centre and rings; its points run from 0 to `grid`.
  show(image, part, masks, grid) {
    const { left, top, width, height } = part ?? { left: 0, top: 0, width: 1, height: 1 };
    const [across, down] = [image.naturalWidth / width, image.naturalHeight / height];
    const scale = Math.min(Math.max(1, 2048 / across), 4096 / Math.max(across, down));
    const { sheet } = this, pen = sheet.getContext("2d");
    [sheet.width, sheet.height] = [Math.round(across * scale), Math.round(down * scale)];
    const place = (x, y) => [(left + (x / grid) * width) * sheet.width, (top + (y / grid) * height) * sheet.height];
    this.part = part;
    this.masks = masks.map((mask) => ({ ...mask, ...Viewer.trace(mask.rings, place, grid), at: place(...mask.centre) }));
    // A cropped panorama may run over the right edge, and come in again at the left.
    for (const shift of left + width > 1 ? [0, -sheet.width] : [0]) {
      pen.setTransform(1, 0, 0, 1, shift, 0);
      pen.drawImage(image, ...place(0, 0), width * sheet.width, height * sheet.height);
      for (const { area, edge, colour, chosen } of this.masks) {
        Object.assign(pen, { fillStyle: colour + (chosen ? "66" : "30"), strokeStyle: chosen ? "#fff" : colour, lineJoin: "round" });
        pen.lineWidth = sheet.width / (part ? 1300 : 500);
        pen.fill(area, "evenodd");
        pen.stroke(edge);
      }
    }
    this.redraw();
  }

  // The edge leaves out the picture's own left and right side, where an object only goes on at the other.
  static trace(rings, place, grid) {
    const [area, edge] = [new Path2D(), new Path2D()];
    for (const ring of rings) {
      for (let k = 0; k <= ring.length; k += 2) {
        const [x, y] = ring.slice(k % ring.length), seam = x % grid === 0 && x === ring[k - 2];
        area[k ? "lineTo" : "moveTo"](...place(x, y));
        edge[k && !seam ? "lineTo" : "moveTo"](...place(x, y));
      }
    }
    return { area, edge };
  }

  face(object) {
    const mask = this.masks.find((mask) => mask.object === object);
    if (mask && this.part) this.look(...this.angles(...mask.at));
  }

  angles(x, y) {
    return [(x / this.sheet.width - 0.5) * 2 * Math.PI, (0.5 - y / this.sheet.height) * Math.PI];
  }

  // From the sheet to the screen; null behind the eye.
  project(x, y) {
    const { clientWidth: width, clientHeight: height } = this.canvas, { sheet } = this;
    if (!this.part) {
      const scale = Math.min(width / sheet.width, height / sheet.height);
      return [width / 2 + (x - sheet.width / 2) * scale, height / 2 + (y - sheet.height / 2) * scale];
    }
    const [longitude, latitude] = this.angles(x, y), { sin, cos } = Math, { yaw, pitch } = this;
    const [right, level] = [cos(latitude) * sin(longitude - yaw), cos(latitude) * cos(longitude - yaw)];
    const [ahead, up] = [level * cos(pitch) + sin(latitude) * sin(pitch), sin(latitude) * cos(pitch) - level * sin(pitch)];
    return ahead < 0.1 ? null : [width / 2 + (right / ahead) * this.focal, height / 2 - (up / ahead) * this.focal];
  }

  objectAt(x, y) {
    const { sheet, pitch, focal } = this, { sin, cos, atan2, hypot, PI } = Math;
    const [right, up] = [x - this.canvas.clientWidth / 2, this.canvas.clientHeight / 2 - y];
    let points;
    if (this.part) {
      const [level, rise] = [focal * cos(pitch) - up * sin(pitch), focal * sin(pitch) + up * cos(pitch)];
      const turns = (this.yaw + atan2(right, level)) / (2 * PI) + 0.5;
      const row = (0.5 - atan2(rise, hypot(right, level)) / PI) * sheet.height;
      points = [0, 1].map((lap) => [(turns - Math.floor(turns) + lap) * sheet.width, row]);
    } else {
      const scale = this.project(1, 0)[0] - this.project(0, 0)[0];
      points = [[sheet.width / 2 + right / scale, sheet.height / 2 - up / scale]];
    }
    const pen = sheet.getContext("2d");
    pen.resetTransform();
    return this.masks.findLast(({ area }) => points.some((point) => pen.isPointInPath(area, ...point, "evenodd")))?.object;
  }

  redraw() {
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas, sheet } = this, pen = canvas.getContext("2d"), density = Math.min(devicePixelRatio, 2);
    [canvas.width, canvas.height] = [canvas.clientWidth * density, canvas.clientHeight * density];
    pen.scale(density, density);
    if (this.part) {
      this.drawSphere(pen);
    } else {
      const [[left, top], [right, bottom]] = [this.project(0, 0), this.project(sheet.width, sheet.height)];
      pen.drawImage(sheet, left, top, right - left, bottom - top);
    }
    this.drawLabels(pen);
  }

  drawSphere(pen) {
    const { sheet, canvas } = this, rows = this.fov < 0.9 ? 96 : 48;
    const [across, down] = [sheet.width / rows / 2, sheet.height / rows];
    const mesh = Array.from({ length: rows + 1 }, (_, row) =>
      Array.from({ length: 2 * rows + 1 }, (_, column) => this.project(column * across, row * down)));
    const size = [canvas.clientWidth, canvas.clientHeight];
    const outside = (points) => size.some((side, k) => points.every((p) => p[k] < 0) || points.every((p) => p[k] > side));
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < 2 * rows; column++) {
        const cell = [mesh[row][column], mesh[row][column + 1], mesh[row + 1][column], mesh[row + 1][column + 1]];
        if (cell.includes(null) || outside(cell)) continue;
        this.drawTriangle(pen, cell[0], cell[1], cell[2], column * across, row * down, across, down);
        this.drawTriangle(pen, cell[3], cell[2], cell[1], (column + 1) * across, (row + 1) * down, -across, -down);
      }
    }
  }

  // Draws the sheet's corner at (x, y), whose legs are `across` and `down` long, onto a, b and c.
  drawTriangle(pen, a, b, c, x, y, across, down) {
    const margin = 0.06;  // Triangles overlap, or their smoothed edges would show as seams.
    pen.save();
    pen.transform((b[0] - a[0]) / across, (b[1] - a[1]) / across, (c[0] - a[0]) / down, (c[1] - a[1]) / down, ...a);
    pen.beginPath();
    for (const [u, v] of [[-margin, -margin], [1 + 2 * margin, -margin], [-margin, 1 + 2 * margin]]) pen.lineTo(u * across, v * down);
    pen.clip();
    // At the sheet's sides the other side goes underneath, one pixel in, to close the seam.
    const { width } = this.sheet;
    if (x < 1.5 * Math.abs(across)) pen.drawImage(this.sheet, 1 - width - x, -y);
    if (x > width - 1.5 * Math.abs(across)) pen.drawImage(this.sheet, width - 1 - x, -y);
    pen.drawImage(this.sheet, -x, -y);
    pen.restore();
  }

  // The chosen object and the large ones get their labels first, and no label covers another.
  drawLabels(pen) {
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    const taken = [];
    for (const { at, label, colour } of [...this.masks].sort((first, second) => second.chosen - first.chosen)) {
      const [x, y] = this.project(...at) ?? [], half = pen.measureText(label).width / 2 + 6;
      if (x === undefined || taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 20)) continue;
      taken.push({ x, y, half });
      pen.fillStyle = "#11161dcc";
      pen.fillRect(x - half, y - 9, 2 * half, 18);
      pen.fillStyle = colour;
      pen.fillRect(x - half, y - 9, 3, 18);
      pen.fillStyle = "#fff";
      pen.fillText(label, x + 1, y + 1);
    }
  }
}
