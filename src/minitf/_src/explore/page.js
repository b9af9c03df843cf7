// `data` has the source and the passes. Each pass has views, the ops in them, and steps.
// Only `source` and a view's `html` are markup, already escaped. All else is set as text.
const byId = (id) => document.getElementById(id);
const [canvas, viewport] = [byId("canvas"), byId("viewport")];
const places = new Map(data.passes.map((each) => [each, 0]));
const LEGIBLE = 1.15; // A graph's smallest text is 10 px.
let pass, view, zoom, player;
let scale = 1;
let chosenLine = null;

const place = () => places.get(pass);
const step = () => pass.steps[place()];
const chosenOps = (each) => Object.values(each.ops).filter((op) => op.lines.includes(chosenLine));

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function fillTabs(id, items, choose) {
  byId(id).replaceChildren(...items.map((item, number) => {
    const tab = element("button", "");
    tab.append(element("b", item.name), element("small", item.summary ?? ""));
    tab.onclick = () => choose(number);
    return tab;
  }));
}

function markTabs(id, current, isChosen) {
  [...byId(id).children].forEach((tab, number) => {
    tab.setAttribute("aria-current", number === current);
    tab.classList.toggle("chosen", isChosen(number));
  });
  reveal(byId(id).children[current], byId(id));
}

// Unlike scrollIntoView, this never scrolls a notebook that holds the page.
function reveal(target, pane) {
  if (!target) return;
  const [inner, outer] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.top + pane.clientHeight) {
    pane.scrollTop += inner.top - outer.top - Math.max(0, pane.clientHeight - inner.height) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.left + pane.clientWidth) {
    pane.scrollLeft += inner.left - outer.left - Math.max(0, pane.clientWidth - inner.width) / 2;
  }
}

// What is shown.

function showPass(number) {
  [pass, view] = [data.passes[number], null];
  byId("outcome").textContent = pass.outcome && `${data.title} ${pass.outcome}`;
  byId("notice").textContent = pass.notice;
  byId("notes").replaceChildren(...pass.notes.map((note) => element("li", note)));
  byId("slider").max = Math.max(0, pass.steps.length - 1);
  fillTabs("views", pass.views, showView);
  play(false);
  showStep(place());
  if (chosenLine !== null) chooseLine(chosenLine);
}

function showView(number) {
  if (number !== view) {
    view = number;
    canvas.innerHTML = pass.views[view]?.html ?? "";
    setScale(scale);
    viewport.scrollTo(canvas.querySelector("svg") ? (viewport.scrollWidth - viewport.clientWidth) / 2 : 0, 0);
  }
  const lines = pass.ops[step()?.op]?.lines ?? [];
  for (const box of canvas.querySelectorAll("[data-op]")) {
    box.classList.toggle("current", box.dataset.op === step()?.op);
    box.classList.toggle("chosen", pass.ops[box.dataset.op].lines.includes(chosenLine));
  }
  for (const line of byId("source").querySelectorAll("[data-line]")) {
    line.classList.toggle("current", lines.includes(Number(line.dataset.line)));
    line.classList.toggle("chosen", Number(line.dataset.line) === chosenLine);
  }
  markTabs("passes", data.passes.indexOf(pass), (n) => chosenOps(data.passes[n]).length > 0);
  markTabs("views", view, (n) => chosenOps(pass).some((op) => op.view === n));
  if (canvas.querySelector(".stages")) showElements();
}

function showStep(wanted) {
  const count = pass.steps.length;
  places.set(pass, Math.max(0, Math.min(wanted, count - 1)));
  byId("back").disabled = place() === 0;
  byId("next").disabled = byId("over").disabled = place() >= count - 1;
  byId("play").disabled = byId("slider").disabled = count < 2;
  byId("slider").value = place();
  byId("count").textContent = count ? `Step ${place() + 1} of ${count}` : "No steps";
  byId("values").textContent = step()?.text ?? "";
  document.body.classList.toggle("fails", Boolean(step()?.fails));
  showView(step() ? pass.ops[step().op].view : 0);
  reveal(canvas.querySelector(".current"), viewport);
  reveal(byId("source").querySelector(".current"), byId("source"));
}

// A step holds only the stages that changed, so the earlier steps are gone through as well.
function showElements() {
  const past = pass.steps.slice(0, place() + 1).filter((each) => each.stages);
  const states = Object.assign({}, ...past.map((each) => each.stages));
  const fill = (target, label, { items, count } = { items: [] }) => {
    const chips = items.map((item) => element("span", item, "element"));
    const rest = count > items.length ? ` and ${count - items.length} more` : "";
    target.replaceChildren(label, ...chips, rest);
  };
  for (const card of canvas.querySelectorAll(".stage")) {
    const { made, chunk, buffer, dropped } = states[card.dataset.op] ?? {};
    card.querySelector(".made").textContent = made ? `${made} so far` : "";
    fill(card.querySelector(".chunk"), chunk?.count > 1 ? `chunk of ${chunk.count}: ` : "", chunk);
    fill(card.querySelector(".buffer"), buffer ? `Buffer holds ${buffer.count}: ` : "", buffer);
    const label = dropped ? `Dropped ${dropped.count}, lately: ` : "";
    fill(card.querySelector(".dropped"), label, { items: dropped?.items ?? [] });
  }
  fill(canvas.querySelector(".output"), "Output so far: ", { items: past.at(-1)?.output ?? [] });
}

function chooseLine(line) {
  chosenLine = line;
  const ops = chosenOps(pass);
  showView(ops.length && !ops.some((op) => op.view === view) ? ops[0].view : view);
  reveal(canvas.querySelector(".chosen"), viewport);
}

// Stepping.

function stepOver(direction) {
  let wanted = place() + direction;
  while (pass.steps[wanted]?.depth > step()?.depth) wanted += direction;
  showStep(wanted);
}

// A pipeline plays its chunks, and a function its ops.
function play(isOn) {
  clearInterval(player);
  player = isOn && setInterval(() => {
    if (step().stages) stepOver(1);
    else showStep(place() + 1);
    if (byId("next").disabled) play(false);
  }, 500);
  byId("play").textContent = isOn ? "Pause" : "Play";
}

byId("back").onclick = () => showStep(place() - 1);
byId("next").onclick = () => showStep(place() + 1);
byId("over").onclick = () => stepOver(1);
byId("play").onclick = () => play(!player);
byId("slider").oninput = (event) => showStep(Number(event.target.value));
document.onkeydown = (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!direction || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey) stepOver(direction);
  else showStep(place() + direction);
};

// Zooming and panning. Fingers and the wheel scroll the viewport by themselves.

function setScale(wanted) {
  const before = zoom ?? 1;
  const [x, y] = [viewport.clientWidth / 2, viewport.clientHeight / 2];
  const [left, top] = [viewport.scrollLeft + x, viewport.scrollTop + y];
  scale = Math.max(0.05, Math.min(wanted, 4));
  canvas.style.zoom = zoom = scale * (canvas.querySelector("svg") ? LEGIBLE : 1);
  viewport.scrollTo((left * zoom) / before - x, (top * zoom) / before - y);
}

byId("larger").onclick = () => setScale(scale * 1.25);
byId("smaller").onclick = () => setScale(scale / 1.25);
byId("fit").onclick = () => {
  setScale(1);
  const { width, height } = (canvas.firstElementChild ?? canvas).getBoundingClientRect();
  setScale(Math.min(1, viewport.clientWidth / width, viewport.clientHeight / height));
};
viewport.onwheel = (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setScale(scale * Math.exp(-event.deltaY / 400));
};
viewport.onpointermove = (event) => {
  const isDragged = event.pointerType === "mouse" && event.buttons === 1;
  if (isDragged && canvas.querySelector("svg")) viewport.scrollBy(-event.movementX, -event.movementY);
};

// Choosing a line, by itself or by one of its ops.

const opAt = (event) => pass.ops[event.target.closest("[data-op]")?.dataset.op];
const toggleLine = (line) => chooseLine(line === chosenLine ? null : line);
canvas.onclick = (event) => opAt(event)?.lines.length && toggleLine(opAt(event).lines[0]);
canvas.ondblclick = (event) => {
  const number = pass.views.findIndex((each) => each.name === opAt(event)?.functions.at(-1));
  if (number >= 0) showView(number);
};
byId("source").onclick = (event) => {
  const line = event.target.closest("[data-line]");
  if (line) toggleLine(Number(line.dataset.line));
};

byId("source").innerHTML = data.source;
byId("hint").textContent = data.hint;
fillTabs("passes", data.passes, showPass);
showPass(1);
