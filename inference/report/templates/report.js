// Ties the viewer, the plan, the timeline and the list of objects together.
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const state = { frame: 0, object: undefined, className: undefined, timer: undefined };
const viewer = new Viewer(one("#viewer"), placeCamera, choose);

async function load(source) {
  const image = Object.assign(new Image(), { src: source });
  await image.decode();
  return image;
}

// Without the folder of images, the nearest of the few pictures inside the page stands in.
async function pictureOf(wanted) {
  try {
    return [wanted, await load(site.frames[wanted].src)];
  } catch {
    const distance = (frame) => Math.abs(frame - wanted);
    const nearest = Object.keys(site.spares).map(Number).sort((a, b) => distance(a) - distance(b))[0];
    return [nearest, await load(site.spares[nearest])];
  }
}

async function go(frame, face = false) {
  const wanted = (state.frame = Math.max(0, Math.min(site.frames.length - 1, frame)));
  one("#frame").value = wanted;
  const [number, image] = await pictureOf(wanted);
  if (state.frame !== wanted) return;
  const shown = (state.shown = site.frames[number]);
  const masks = shown.masks.flatMap((mask) => {
    const [className, colour] = site.objects[mask.object];
    const label = `#${mask.object} ${className.replaceAll("_", " ")}`;
    const wantedClass = state.className === undefined || state.className === className;
    return wantedClass && one("#masks").checked ? [{ ...mask, label, colour, chosen: mask.object === state.object }] : [];
  });
  viewer.show(image, shown.part, masks, site.grid);
  if (face) viewer.face(state.object);
  const time = shown.time === null ? "" : `${Math.floor(shown.time / 60)}:${(shown.time % 60).toFixed(1).padStart(4, "0")} · `;
  const missing = number === wanted ? "" : " (the nearest that this page holds: the images folder is not beside it)";
  one("#caption").textContent = `${number + 1} of ${site.frames.length} · ${time}${shown.name}${missing}`;
  one("#hint").hidden = !shown.part;
  if (shown.plan !== null) all(".plan").forEach((plan, k) => (plan.hidden = k !== shown.plan));
  for (const timeline of all(".timeline")) {
    const { sequence, start, end, step } = timeline.dataset, now = timeline.querySelector(".now");
    now.hidden = sequence !== (shown.sequence ?? "");
    now.style.left = `${(100 * (shown.time - start + step / 2)) / (end - start)}%`;
  }
  placeCamera();
}

function placeCamera() {
  all(".camera").forEach((camera, k) => {
    camera.style.display = state.shown?.plan === k ? "" : "none";
    if (state.shown?.plan !== k) return;
    const [x, y, heading] = state.shown.camera, degrees = ((heading + viewer.yaw) * 180) / Math.PI;
    const [across, ahead] = [16 * Math.sin(viewer.fov / 2), 16 * Math.cos(viewer.fov / 2)];
    camera.setAttribute("transform", `translate(${x} ${-y}) rotate(${degrees}) scale(${camera.dataset.unit})`);
    camera.firstChild.setAttribute("d", `M0 0L${-across} ${-ahead}A16 16 0 0 1 ${across} ${-ahead}z`);
  });
}

function choose(object, jump = false) {
  state.object = object;
  for (const element of all("[data-object]")) element.classList.toggle("chosen", +element.dataset.object === object);
  if (jump) {
    one("#masks").checked = true;
    one("#look").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  go(jump ? site.objects[object][2] : state.frame, jump);
}

function filter(className) {
  state.className = state.className === className ? undefined : className;
  for (const element of all("[data-class]")) {
    const wanted = element.dataset.class === state.className;
    if (element.matches(".tile")) element.setAttribute("aria-pressed", wanted);
    else element.classList.toggle("filtered", !wanted && state.className !== undefined);
  }
  go(state.frame);
}

function seek(timeline, clientX) {
  const { left, width } = timeline.querySelector(".axis").getBoundingClientRect();
  const { sequence, start, end } = timeline.dataset, time = +start + Math.max(0, (clientX - left) / width) * (end - start);
  go(site.frames.findLastIndex((frame) => (frame.sequence ?? "") === sequence && frame.time <= time));
}

function play() {
  const atEnd = () => state.frame === site.frames.length - 1;
  if (!state.timer && atEnd()) go(0);
  state.timer = state.timer ? clearInterval(state.timer) : setInterval(() => (atEnd() ? play() : go(state.frame + 1)), 600);
  one("#play").textContent = state.timer ? "Pause" : "Play";
}

document.onclick = ({ target, clientX }) => {
  if (target.closest("[data-object]")) choose(+target.closest("[data-object]").dataset.object, true);
  else if (target.closest(".tile:enabled")) filter(target.closest(".tile").dataset.class);
  else if (target.matches(".stop")) go(+target.dataset.frame);
  else if (target.closest(".rows")) seek(target.closest(".timeline"), clientX);
};
one("#objects").onkeydown = ({ key, target }) => key === "Enter" && target.click();
one("#frame").oninput = ({ target }) => go(+target.value);
one("#masks").onchange = () => go(state.frame);
one("#back").onclick = () => go(state.frame - 1);
one("#forward").onclick = () => go(state.frame + 1);
one("#play").onclick = play;
if (site.frames.length) go(0);
