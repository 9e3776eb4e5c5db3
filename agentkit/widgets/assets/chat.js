// The chat's front end. The other side is controller.py, and any channel can join the two:
//
//   const chat = mount(element, view, (action) => channel.send(action));
//   channel.onmessage = chat.receive;
//
// Actions: {kind: "open" | "stop" | "retry" | "choose"}, {kind: "send", text, files: [{name, data}]}
// with data in base64, and {kind: "decide", id, approved, reason, edits: {argument: text}}.
// The view: `head`, `notice`, `state` and each piece of `log` are HTML, with all text escaped;
// `working` is a name, `cards` are the calls that wait, `can_decide`, `retry` and `choose` say which
// buttons to offer, `suggestions` which messages, and `accepts` which files. A message holds the
// parts that changed, and the `pictures` that are new. If it answers an action, it has a `refusal`.
// A `draft` goes back into the box.

// A card takes no click until it has been still for this long, which outlasts a double click.
const ARM_MS = 800;
const BUSY = "Not sent. Wait for the reply, or press Stop.";

const FRAME = `
  <div class="ak-chat-head"></div>
  <div class="ak-chat-body">
    <div class="ak-chat-scroll"><div class="ak-chat-log"></div></div>
    <div class="ak-chat-state"></div>
  </div>
  <div class="ak-chat-notice"></div>
  <div class="ak-chat-controls">
    <p class="count" role="status"></p>
    <div class="cards"></div>
    <button class="retry">Try again</button>
    <button class="choose">Get an LLM, to chat freely</button>
    <p class="hint" role="alert"></p>
    <p class="status"><span role="status"></span> <span class="clock"></span></p>
    <div class="suggestions" role="group" aria-label="Suggestions"></div>
    <div class="files"></div>
    <div class="entry">
      <input type="file" accept="image/png,image/jpeg,image/gif,image/webp,.pdf" multiple hidden>
      <button class="attach" aria-label="Attach" title="Attach an image or a PDF">+</button>
      <input type="text" aria-label="Message" placeholder="Type a message, then press Enter">
      <button class="send primary">Send</button>
      <button class="stop">Stop</button>
    </div>
  </div>`;
const CARD = `
  <div class="ask"></div>
  <div class="fields" hidden></div>
  <div class="bar">
    <b></b>
    <div class="buttons">
      <button class="more" title="Edit the call, or give a reason">Edit or explain</button>
      <button class="approve primary">Approve</button>
      <button class="deny">Deny</button>
    </div>
  </div>`;

// With the `disabled` attribute, a button would drop the focus and let the page take the keys.
const enable = (button, on) => button.setAttribute("aria-disabled", String(!on));
const isEnabled = (button) => button.getAttribute("aria-disabled") !== "true";

/** Leave an element alone unless its HTML has changed, so that what the reader opened stays open. */
function fill(element, html = "") {
  if (element.source !== html) element.innerHTML = element.source = html;
}

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** A file as it is sent. If the other side would refuse it, this throws the reason. */
async function readUpload(file, accepts, room) {
  if (file.size > room) {
    throw new Error(`It is too large. One message can take ${accepts.bytes / 1e6} MB of files.`);
  }
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error("It could not be read."));
    reader.readAsDataURL(new Blob([file]));
  });
  const data = address.split(",")[1] ?? "";
  const start = atob(data.slice(0, 2000)); // Its name may claim anything.
  if (!accepts.starts.some((pattern) => new RegExp(`^${pattern}`, "s").test(start))) {
    throw new Error("It is not a PNG, JPEG, GIF or WebP image, or a PDF.");
  }
  return { name: file.name, size: file.size, data };
}

/** Keep the newest line in view, unless the reader has scrolled up or opened a trace. */
function followEnd(scroll) {
  let following = true;
  let lastTop = 0;

  function follow() {
    if (following) scroll.scrollTop = scroll.scrollHeight;
    lastTop = scroll.scrollTop;
  }

  scroll.addEventListener("scroll", () => {
    const atEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 8;
    if (scroll.clientHeight && (atEnd || scroll.scrollTop < lastTop)) following = atEnd;
    lastTop = scroll.scrollTop;
  });
  scroll.addEventListener("click", (event) => {
    if (event.target.closest("summary")) following = false;
  });
  const observer = new ResizeObserver(follow);
  observer.observe(scroll);
  observer.observe(scroll.firstElementChild);
  return {
    resume() {
      following = true;
      follow();
    },
    stop: () => observer.disconnect(),
  };
}

/** Draw a chat in `el`, and keep `view` up to date. With no view yet, pass `{}`. */
export function mount(el, view, send) {
  el.classList.add("ak-chat-frame");
  el.innerHTML = FRAME;
  const controls = el.querySelector(".ak-chat-controls");
  const part = (name) => el.querySelector(`.ak-chat-${name}`);
  const find = (selector) => controls.querySelector(selector);
  const input = find("input[type=text]");
  const picker = find("input[type=file]");
  const follower = followEnd(part("scroll"));
  const unanswered = []; // The actions that have had no answer yet, oldest first.
  const cardsById = new Map(); // Kept, so that what was typed in one outlasts a run.
  const pictures = {};
  let files = []; // For the next message.
  let reading = null; // The files that are still being read.
  let busySince = null;
  let shownCards = "";
  let arming = null;
  view.log ??= [];

  const isBusy = () => Boolean(view.working) || unanswered.length > 0;
  const hint = (text) => (find(".hint").textContent = text);

  function act(action) {
    unanswered.push(action);
    send(action);
    hint("");
    follower.resume();
    draw();
  }

  function receive({ log, refusal, draft, pictures: added, ...parts }) {
    Object.assign(view, parts);
    Object.assign(view.log, log);
    Object.assign(pictures, added);
    const action = refusal === undefined ? null : unanswered.shift();
    if (action && refusal) hint(refusal);
    if (action?.kind === "send" && refusal) {
      draft = action.text;
      setFiles([...action.files, ...files]);
    }
    if (draft && !input.value.startsWith(draft)) input.value = `${draft} ${input.value}`.trim();
    draw();
  }

  async function sendMessage() {
    if (reading) await reading;
    const action = { kind: "send", text: input.value.trim(), files };
    if (!action.text && !files.length) return;
    if (isBusy()) return hint(BUSY);
    input.value = "";
    setFiles([]);
    act(action);
  }

  function setFiles(chosen) {
    files = chosen;
    const chips = files.map((file) => {
      const chip = make("button", { textContent: file.name, ariaLabel: `Remove ${file.name}` });
      onClick(chip, () => setFiles(files.filter((each) => each !== file)));
      return chip;
    });
    find(".files").replaceChildren(...chips);
  }

  function attach(chosen) {
    hint("");
    for (const file of chosen) {
      const job = Promise.resolve(reading)
        .then(() => files.reduce((left, each) => left - each.size, view.accepts.bytes))
        .then((room) => readUpload(file, view.accepts, room))
        .then((upload) => setFiles([...files, upload]))
        .catch((error) => find(".hint").append(`${file.name} was not attached. ${error.message} `))
        .then(() => reading === job && (reading = null));
      reading = job;
    }
    input.focus({ preventScroll: true });
  }

  function onClick(button, job) {
    button.addEventListener("click", () => {
      input.focus({ preventScroll: true });
      if (isEnabled(button)) job();
    });
  }

  function makeCard({ approval_id: id, html, fields }) {
    const card = make("div", { className: "card", innerHTML: CARD });
    const [form, more, approve, deny] = card.querySelectorAll(".fields, button");
    card.querySelector(".ask").innerHTML = html;
    if (!view.can_decide) {
      card.querySelector(".buttons").remove();
      return card;
    }

    function addField(name, value) {
      const box = make("textarea", { value, rows: value.length > 60 || value.includes("\n") ? 3 : 1 });
      form.appendChild(make("label")).append(make("span", { textContent: name }), box);
      return { name, box, was: box.value };
    }
    const boxes = fields.map(([name, value]) => addField(name, value));
    const reason = addField("Reason, if you deny", "").box;
    const edited = () => boxes.filter(({ box, was }) => box.value !== was);
    form.addEventListener("input", () => {
      approve.textContent = edited().length ? "Approve edit" : "Approve";
    });
    form.addEventListener("keydown", (event) => {
      // Enter moves to the button. It decides nothing, and adds no unseen line to a value.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      (event.target === reason ? deny : approve).focus();
    });
    more.addEventListener("click", () => {
      form.hidden = false;
      more.remove(); // It stays open, so that no edit is approved unseen.
      form.querySelector("textarea").focus();
    });
    onClick(approve, () => {
      const edits = Object.fromEntries(edited().map(({ name, box }) => [name, box.value]));
      act({ kind: "decide", id, approved: true, edits });
    });
    onClick(deny, () => act({ kind: "decide", id, approved: false, reason: reason.value }));
    return card;
  }

  function placeCard(call, index, all) {
    if (!cardsById.has(call.approval_id)) cardsById.set(call.approval_id, makeCard(call));
    const card = cardsById.get(call.approval_id);
    const alone = view.can_decide ? "Approve this call?" : "It waits for someone else's decision.";
    card.querySelector(".bar b").textContent = all.length > 1 ? `Call ${index + 1} of ${all.length}` : alone;
    return card;
  }

  function drawCards(cards = []) {
    if (JSON.stringify(cards) !== shownCards) {
      shownCards = JSON.stringify(cards);
      find(".count").textContent = cards.length > 1 ? `${cards.length} calls wait for approval` : "";
      find(".cards").replaceChildren(...cards.map(placeCard));
      clearTimeout(arming);
      arming = setTimeout(() => {
        arming = null;
        draw();
      }, ARM_MS);
    }
    for (const button of controls.querySelectorAll(".approve, .deny")) enable(button, !arming && !isBusy());
  }

  function drawSuggestions(texts = []) {
    const row = find(".suggestions");
    if (row.source === JSON.stringify(texts)) return;
    row.source = JSON.stringify(texts);
    row.replaceChildren(...texts.map((text) => make("button", { textContent: text })));
    for (const button of row.children) {
      onClick(button, () => isBusy() || act({ kind: "send", text: button.textContent, files: [] }));
    }
  }

  function drawStatus(working) {
    if (!isBusy() && find(".hint").textContent === BUSY) hint("");
    busySince = isBusy() ? (busySince ?? Date.now()) : null;
    const seconds = busySince ? Math.floor((Date.now() - busySince) / 1000) : 0;
    let status = working ? `${working} is working…` : "";
    if (unanswered.some((action) => action.kind === "stop")) status = "Stopping…";
    else if (unanswered.length && !working) status = seconds < 2 ? "Sending…" : `Waiting for the ${el.closest(".jp-Cell") ? "kernel" : "server"}…`;
    if (find(".status span").textContent !== status) find(".status span").textContent = status;
    find(".clock").textContent = seconds ? `${seconds} s` : "";
    find(".status").hidden = !status;
  }

  function draw() {
    for (const name of ["head", "notice", "state"]) fill(part(name), view[name]);
    const log = part("log");
    while (log.children.length < view.log.length) log.append(document.createElement("div"));
    view.log.forEach((html, index) => fill(log.children[index], html));
    for (const image of log.querySelectorAll("img[data-picture]:not([src])")) {
      if (image.dataset.picture in pictures) image.src = pictures[image.dataset.picture];
    }
    drawCards(view.cards);
    drawSuggestions(view.suggestions);
    drawStatus(view.working);
    find(".choose").hidden = !view.choose;
    find(".retry").hidden = !view.retry;
    enable(find(".retry"), !isBusy());
    enable(find(".send"), !isBusy());
    enable(find(".stop"), isBusy());
  }

  input.addEventListener("keydown", (event) => {
    // While an input method composes a word, Enter only confirms that word.
    if (event.key === "Enter" && !event.isComposing) sendMessage();
  });
  input.addEventListener("paste", (event) => {
    // A spreadsheet copies its cells both as text and as a picture. The text is what was meant.
    if (event.clipboardData.types.includes("text/html") && event.clipboardData.getData("text")) return;
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    attach(event.clipboardData.files);
  });
  for (const name of ["dragenter", "dragover", "drop"]) {
    el.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      if (name === "drop") attach(event.dataTransfer.files);
    });
  }
  picker.addEventListener("change", () => {
    attach(picker.files);
    picker.value = "";
  });
  onClick(find(".attach"), () => picker.click());
  onClick(find(".send"), sendMessage);
  onClick(find(".stop"), () => act({ kind: "stop" }));
  onClick(find(".retry"), () => act({ kind: "retry" }));
  onClick(find(".choose"), () => {
    send({ kind: "choose" }); // The form opens below the chat, so make room for it.
    input.scrollIntoView({ block: "center" });
  });
  const clock = setInterval(() => isBusy() && draw(), 500);
  draw();
  send({ kind: "open" }); // Changes may have gone by before this page was listening.
  return {
    receive,
    close() {
      clearInterval(clock);
      clearTimeout(arming);
      follower.stop();
    },
  };
}
