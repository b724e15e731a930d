// Saving the maps as they stand, with their titles, legends, credits and the ranked places' names.

const KEY = { columnPx: 320, linePx: 19, marginPx: 14 };
const CARD_STYLES = [
  "display", "color", "padding", "margin-right", "font-size", "font-weight", "line-height",
  "text-align", "white-space", "overflow", "text-overflow",
];

async function savePicture(name) {
  const board = document.querySelector(".st-key-board");
  const frame = board.getBoundingClientRect();
  const top = board.querySelector(".st-key-maps").getBoundingClientRect().y;
  const key = keyLines(board);
  const columns = Math.max(Math.floor(frame.width / KEY.columnPx), 1);
  const rows = Math.ceil(key.length / columns);
  const [width, height] = [frame.width, frame.bottom - top];

  const scale = Math.max(devicePixelRatio, 2);
  const picture = document.createElement("canvas");
  [picture.width, picture.height] = [width * scale, (height + rows * KEY.linePx + KEY.marginPx) * scale];
  const context = picture.getContext("2d");
  context.scale(scale, scale);
  const place = (element) => {
    const box = element.getBoundingClientRect();
    return [box.x - frame.x, box.y - top, box.width, box.height];
  };
  context.fillStyle = getComputedStyle(board.closest(".st-key-stage")).backgroundColor;
  context.fillRect(0, 0, picture.width, picture.height);

  for (const deck of decks()) {
    const canvas = deck.getCanvas();
    const holder = canvas.closest(".stElementContainer");
    context.fillStyle = getComputedStyle(holder).backgroundColor;
    context.fillRect(...place(canvas));
    const draw = (source) => context.drawImage(source, ...place(canvas));
    const streets = holder.querySelector(".mapboxgl-map");
    if (streets) await drawStreets(streets, scale, draw);
    drawDeck(deck, scale, draw);
  }
  for (const card of board.querySelectorAll(".card")) context.drawImage(await imageOf(card), ...place(card));

  const { color, fontFamily } = getComputedStyle(board.querySelector(".card"));
  Object.assign(context, { fillStyle: color, font: `14px ${fontFamily}` });
  const columnPx = (width - KEY.marginPx) / columns;
  key.forEach((line, n) => {
    const [x, y] = [KEY.marginPx + Math.floor(n / rows) * columnPx, height + ((n % rows) + 1) * KEY.linePx];
    context.fillText(line, x, y, columnPx - KEY.marginPx);
  });
  Object.assign(document.createElement("a"), { download: name, href: picture.toDataURL("image/png") }).click();
}

// Two maps that rank different places each get a list, under their title.
function keyLines(board) {
  const lists = [...board.querySelectorAll("ol")];
  const lines = (list) => [...list.children].map((item, n) => `(${n + 1}) ${item.textContent}`);
  if (lists.every((list) => list.innerHTML === lists[0].innerHTML)) return lines(lists[0]);
  return lists.flatMap((list) => [`${list.previousSibling.firstChild.textContent}:`, ...lines(list)]);
}

// Drawn again at the picture's resolution, and without the layers that could reveal one person.
function drawDeck(deck, scale, draw) {
  deck.setProps({ useDevicePixels: scale, layerFilter: ({ layer }) => !layer.id.startsWith("private") });
  deck._drawLayers("picture");
  draw(deck.getCanvas());
  deck.setProps({ useDevicePixels: true, layerFilter: null });
  deck._drawLayers("picture");
}

// Mapbox takes its resolution from the window, and its canvas is blank outside of a frame.
async function drawStreets(element, scale, draw) {
  const map = heldAbove(element, "getMap").getMap();
  const own = Object.getOwnPropertyDescriptor(window, "devicePixelRatio");
  window.devicePixelRatio = scale;
  await new Promise((done) => map.resize().once("render", () => done(draw(map.getCanvas()))).triggerRepaint());
  Object.defineProperty(window, "devicePixelRatio", own);
  map.resize();
}

async function imageOf(card) {
  const { offsetWidth: width, offsetHeight: height } = card;
  const copy = card.cloneNode(true);
  const copies = [copy, ...copy.children];
  [card, ...card.children].forEach((element, n) => {
    const style = getComputedStyle(element);
    for (const name of CARD_STYLES) copies[n].style.setProperty(name, style.getPropertyValue(name));
  });
  for (const hint of copy.querySelectorAll(".hint")) hint.remove();
  // An image cannot load the page's font. This one is as narrow, or the text would overflow.
  copy.style.cssText += "font-family: Arial, sans-serif; font-size-adjust: 0.455";
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">
       <foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(copy)}</foreignObject>
     </svg>`,
  )}`;
  await image.decode();
  return image;
}
