// The Leaflet map, and the projection from the globe to its pixels.

const MAX_LATITUDE = 85.0511;
const CLOSEST_FIT_ZOOM = 18;
const EQUATOR_KM = 40_075;
const STRAY = 1000 / EQUATOR_KM; // about this far from the rest, on the unit square
const RETRY_TILES_MS = 15_000;
const REFIT_ZOOM_GAIN = 0.8;

export const worldX = (lon) => lon / 360 + 0.5;

export function worldY(lat) {
  const clamped = Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, lat));
  return 0.5 - Math.atanh(Math.sin((clamped * Math.PI) / 180)) / (2 * Math.PI);
}

/** A difference in x, taken the short way round the globe. */
export const shortWay = (dx) => dx - Math.round(dx);

export function createMap(element, tiles) {
  // The canvas follows the map frame by frame, which it cannot do through a CSS zoom animation.
  const map = L.map(element, {
    center: [20, 0],
    zoom: 2,
    minZoom: 1,
    maxZoom: 22,
    zoomSnap: 0,
    zoomAnimation: false,
    attributionControl: false,
  });
  L.control.scale({ imperial: false, maxWidth: 180 }).addTo(map);
  if (tiles) {
    const layer = L.tileLayer(tiles.template, { maxZoom: 22, maxNativeZoom: 19 }).addTo(map);
    layer.on("tileload tileerror", ({ type }) => (map.tiles = type === "tileload" ? "shown" : "failed"));
    setInterval(() => map.tiles === "failed" && layer.redraw(), RETRY_TILES_MS);
    L.control.attribution({ prefix: `Tiles: ${tiles.host}` }).addTo(map);
  }
  new ResizeObserver(() => map.invalidateSize()).observe(element);
  return map;
}

/** Calls back whenever the viewer pans or zooms, as opposed to the page. */
export function onMoveByHand(map, takeOver) {
  for (const type of ["wheel", "dblclick"]) map.getContainer().addEventListener(type, takeOver, { capture: true });
  map.zoomControl.getContainer().addEventListener("click", takeOver, { capture: true });
  map.on("dragstart boxzoomstart", takeOver);
  map.on("keydown", ({ originalEvent: { key } }) => /^(Arrow.*|[-+=_])$/.test(key) && takeOver());
}

/** What the map shows at this instant. */
export class View {
  constructor(map) {
    const { x: width, y: height } = map.getSize();
    const corner = map.containerPointToLayerPoint([0, 0]).add(map.getPixelOrigin());
    this.width = width;
    this.height = height;
    this.bounds = map.getBounds();
    this.scale = map.options.crs.scale(map.getZoom());
    this.centreX = (corner.x + width / 2) / this.scale;
    this.centreY = (corner.y + height / 2) / this.scale;
  }

  x(worldX) {
    return shortWay(worldX - this.centreX) * this.scale + this.width / 2;
  }

  y(worldY) {
    return (worldY - this.centreY) * this.scale + this.height / 2;
  }

  pixel([lat, lon]) {
    return [this.x(worldX(lon)), this.y(worldY(lat))];
  }

  holds(x, y, marginPx) {
    return x > -marginPx && y > -marginPx && x < this.width + marginPx && y < this.height + marginPx;
  }
}

/** These points, less a few that are far from the rest. At 0N 0E, even half of them are strays. */
export function withoutStrays(points) {
  const keeping = (kept, test) => kept.filter((_, i) => test(kept[i & ~1], kept[i | 1]));
  const isFar = (x, y, [fromX, fromY]) => Math.max(Math.abs(shortWay(x - fromX)), Math.abs(y - fromY)) > STRAY;
  if (!points.some((x, i) => i % 2 === 0 && isFar(x, points[i + 1], points))) return points;
  const placed = keeping(points, (x, y) => Math.hypot(x - 0.5, y - 0.5) > 10 / EQUATOR_KM);
  const middle = [0, 1].map((axis) => placed.filter((_, i) => i % 2 === axis).sort()[placed.length >> 2]);
  const near = keeping(placed, (x, y) => !isFar(x, y, middle));
  return near.length > 0.7 * placed.length ? near : placed;
}

/** Frames these points, unless they are in view already and fill a fair part of it. */
export function keepInView(map, points) {
  if (!points.length) return;
  const world = L.bounds([points[0], points[1]], [points[0], points[1]]);
  for (let i = 2; i < points.length; i += 2) {
    world.extend([points[0] + shortWay(points[i] - points[0]), points[i + 1]]);
  }
  const view = new View(map);
  const { x: width, y: height } = world.getSize();
  const scale = 0.78 * Math.min(view.width / width, view.height / height);
  const zoom = Math.min(map.options.crs.zoom(scale), CLOSEST_FIT_ZOOM);
  const inView = [world.min, world.max].every(({ x, y }) => view.holds(view.x(x), view.y(y), -25));
  if (inView && zoom < map.getZoom() + REFIT_ZOOM_GAIN) return;
  const centre = map.unproject(world.getCenter().multiplyBy(map.options.crs.scale(0)), 0);
  map.flyTo(centre, zoom, { duration: 0.8, animate: Math.abs(zoom - map.getZoom()) < 2 });
}
