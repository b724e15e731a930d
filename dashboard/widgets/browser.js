// The browser's half of browser.py. maps.js and picture.js are joined to it.

const PATIENCE_MS = 8000;
const darkness = matchMedia("(prefers-color-scheme: dark)");

export default function ({ data, setStateValue, setTriggerValue }) {
  // Each report runs the page again, so a window near the size that it assumes is not reported.
  function reportWindow() {
    const size = [innerWidth, innerHeight];
    if (size.some((px, axis) => Math.abs(px / data.window[axis] - 1) > 0.1)) {
      setStateValue("window", size);
    }
  }

  function click({ target }) {
    const { choose, streets, zoom, save } = target.closest("button")?.dataset ?? {};
    if (choose) setTriggerValue("choose", choose);
    if (streets) setStateValue("streets", streets === "yes");
    if (zoom) zoomMaps(Number(zoom));
    if (save) savePicture(save);
  }

  let resizing;
  onresize = () => {
    clearTimeout(resizing);
    resizing = setTimeout(reportWindow, 400);
  };
  document.onclick = click;
  darkness.onchange = () => setStateValue("dark", darkness.matches);
  reportWindow();

  // A narrow bar scrolls sideways. The wait is for its links, which are drawn after this script.
  setTimeout(() => {
    document.querySelector(".st-key-current-page")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, 500);

  const attempt = data.style && data.style + data.page;
  if (attempt && attempt !== window.streetsTried) {
    sendsTiles(data.style)
      .catch(() => false)
      .then((reached) => reached !== data.reached && setStateValue("reached", reached));
  }
  window.streetsTried = attempt;
}

// A server may send its style and then no tiles, so the land stays until a tile has come.
async function sendsTiles(styleUrl) {
  const get = (url) => fetch(url, { cache: "no-cache", signal: AbortSignal.timeout(PATIENCE_MS) });
  const sources = Object.values((await (await get(styleUrl)).json()).sources);
  const source = sources.find(({ type }) => type === "vector") ?? sources[0];
  const { tiles } = source.url ? await (await get(source.url)).json() : source;
  const { status } = await get(tiles[0].replace(/{[xyz]}/g, 0));
  return status < 400 || status === 404; // a server of one region may lack that tile
}
