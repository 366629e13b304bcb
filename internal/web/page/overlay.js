// Places are fractions of the frame.

export const maskColour = "#d7dde6";
export const zoneColour = "#c792ff";
const eventColour = "#ff5d52";

/** @param {HTMLCanvasElement} canvas */
export function pen(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @param {HTMLCanvasElement} canvas @param {Point[]} points @param {string} colour */
export function trace(canvas, points, colour, width = 3) {
  const c = pen(canvas);
  Object.assign(c, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  c.beginPath();
  for (const [x, y] of points) c.lineTo(x * canvas.width, y * canvas.height);
  c.stroke();
}

/** @param {HTMLCanvasElement} canvas @param {Point[]} points @param {string} colour @param {string} name */
function outline(canvas, points, colour, name) {
  trace(canvas, [...points, points[0]], colour);
  const c = pen(canvas);
  c.font = "bold 22px system-ui, sans-serif";
  const width = c.measureText(name).width + 12;
  const x = Math.min(points[0][0] * canvas.width, canvas.width - width);
  const y = Math.max(points[0][1] * canvas.height - 30, 0);
  c.fillStyle = colour;
  c.fillRect(x - 1.5, y, width, 30);
  c.fillStyle = "#000";
  c.fillText(name, x + 5, y + 23);
}

/** The scale of the colours follows the weights slowly, so that a calm moment does not look like a busy one. */
let heaviest = 0;

/** @param {HTMLCanvasElement} canvas @param {HTMLImageElement} picture @param {View} view */
export function paint(canvas, picture, view) {
  const height = Math.round(canvas.width * picture.naturalHeight / picture.naturalWidth);
  if (canvas.height !== height) canvas.height = height;
  pen(canvas).drawImage(picture, 0, 0, canvas.width, height);

  const strokes = [...(view.strokes ?? [])].sort((a, b) => a[4] - b[4]);
  heaviest = Math.max(heaviest * 0.999, strokes.at(-1)?.[4] ?? 0, 1e-3);
  for (const [x0, y0, x1, y1, weight] of strokes) {
    trace(canvas, [[x0, y0], [x1, y1]], `hsl(${220 - 170 * weight / heaviest} 100% 60%)`, 2.5);
  }
  for (const mask of view.drawing.masks ?? []) outline(canvas, mask, maskColour, "mask");
  for (const [name, zone] of Object.entries(view.drawing.zones ?? {})) outline(canvas, zone, zoneColour, name);
  for (const { box: [x, y, w, h], label, score } of view.events ?? []) {
    outline(canvas, [[x, y], [x + w, y], [x + w, y + h], [x, y + h]], eventColour, `${label} ${score.toFixed(2)}`);
  }
}
