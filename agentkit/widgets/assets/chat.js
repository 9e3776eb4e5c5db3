// The chat's front end. The other side is controller.py, and any channel can join the two:
//
//   const chat = mount(element, view, (action) => channel.send(action));
//   channel.onmessage = chat.receive;
//
// Actions: {kind: "open" | "stop" | "retry"}, {kind: "send", text}, {kind: "decide", id, approved}.
// The view: `head`, `notice`, `state` and each piece of `log` are HTML, with all text escaped;
// `working` is a name, `cards` are the calls that wait, and `retry` says whether to offer one.
// A message holds the parts that changed. If it answers an action, it also has a `refusal`.

// A card takes no click until it has been still for this long, which outlasts a double click.
const ARM_MS = 800;
const BUSY = "Not sent. Wait for the reply, or press Stop.";

const FRAME = `
  <div class="ak-chat-head"></div>
  <div class="ak-chat-notice"></div>
  <div class="ak-chat-body">
    <div class="ak-chat-scroll"><div class="ak-chat-log"></div></div>
    <div class="ak-chat-state"></div>
  </div>
  <div class="ak-chat-controls">
    <p class="count" role="status"></p>
    <div class="cards"></div>
    <button class="retry">Try again</button>
    <p class="hint" role="alert"></p>
    <p class="status"><span role="status"></span> <span class="clock"></span></p>
    <div class="entry">
      <input type="text" aria-label="Message" placeholder="Type a message, then press Enter">
      <button class="send primary">Send</button>
      <button class="stop">Stop</button>
    </div>
  </div>`;
const CARD = `
  <div class="bar">
    <b></b>
    <div class="buttons"><button class="primary">Approve</button><button>Deny</button></div>
  </div>
  <div class="ask"></div>`;

// With the `disabled` attribute, a button would drop the focus and let the page take the keys.
const enable = (button, on) => button.setAttribute("aria-disabled", String(!on));
const isEnabled = (button) => button.getAttribute("aria-disabled") !== "true";

/** Leave an element alone unless its HTML has changed, so that what the reader opened stays open. */
function fill(element, html = "") {
  if (element.source !== html) element.innerHTML = element.source = html;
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
  const input = find("input");
  const follower = followEnd(part("scroll"));
  const unanswered = []; // The actions that have had no answer yet, oldest first.
  let busySince = null;
  let shownCards = "";
  let arming = null;
  view.log ??= [];

  const isBusy = () => Boolean(view.working) || unanswered.length > 0;

  function act(action) {
    unanswered.push(action);
    send(action);
    find(".hint").textContent = "";
    follower.resume();
    draw();
  }

  function receive({ log, refusal, ...parts }) {
    Object.assign(view, parts);
    Object.assign(view.log, log);
    const action = refusal === undefined ? null : unanswered.shift();
    if (action && refusal) {
      find(".hint").textContent = refusal;
      if (action.kind === "send") input.value = `${action.text} ${input.value}`.trim();
    }
    draw();
  }

  function sendText() {
    const text = input.value.trim();
    if (!text) return;
    if (isBusy()) {
      find(".hint").textContent = BUSY;
    } else {
      input.value = "";
      act({ kind: "send", text });
    }
  }

  function onClick(button, job) {
    button.addEventListener("click", () => {
      input.focus({ preventScroll: true });
      if (isEnabled(button)) job();
    });
  }

  function makeCard({ approval_id: id, html }, index, all) {
    const card = document.createElement("div");
    card.className = "card";
    card.innerHTML = CARD;
    const title = all.length > 1 ? `Call ${index + 1} of ${all.length}` : "Approve this call?";
    card.querySelector("b").textContent = title;
    card.querySelector(".ask").innerHTML = html;
    const [approve, deny] = card.querySelectorAll("button");
    onClick(approve, () => act({ kind: "decide", id, approved: true }));
    onClick(deny, () => act({ kind: "decide", id, approved: false }));
    return card;
  }

  function drawCards(cards = []) {
    if (JSON.stringify(cards) !== shownCards) {
      shownCards = JSON.stringify(cards);
      find(".count").textContent = cards.length > 1 ? `${cards.length} calls wait for approval` : "";
      find(".cards").replaceChildren(...cards.map(makeCard));
      clearTimeout(arming);
      arming = setTimeout(() => {
        arming = null;
        draw();
      }, ARM_MS);
    }
    for (const button of find(".cards").querySelectorAll("button")) enable(button, !arming && !isBusy());
  }

  function drawStatus(working) {
    if (!isBusy() && find(".hint").textContent === BUSY) find(".hint").textContent = "";
    busySince = isBusy() ? (busySince ?? Date.now()) : null;
    const seconds = busySince ? Math.floor((Date.now() - busySince) / 1000) : 0;
    let status = working ? `${working} is working…` : "";
    if (unanswered.some((action) => action.kind === "stop")) status = "Stopping…";
    else if (unanswered.length && !working) status = seconds < 2 ? "Sending…" : "Waiting for the kernel…";
    if (find(".status span").textContent !== status) find(".status span").textContent = status;
    find(".clock").textContent = seconds ? `${seconds} s` : "";
    find(".status").hidden = !status;
  }

  function draw() {
    for (const name of ["head", "notice", "state"]) fill(part(name), view[name]);
    const log = part("log");
    while (log.children.length < view.log.length) log.append(document.createElement("div"));
    view.log.forEach((html, index) => fill(log.children[index], html));
    drawCards(view.cards);
    drawStatus(view.working);
    find(".retry").hidden = !view.retry;
    enable(find(".retry"), !isBusy());
    enable(find(".send"), !isBusy());
    enable(find(".stop"), isBusy());
  }

  input.addEventListener("keydown", (event) => {
    // While an input method composes a word, Enter only confirms that word.
    if (event.key === "Enter" && !event.isComposing) sendText();
  });
  onClick(find(".send"), sendText);
  onClick(find(".stop"), () => act({ kind: "stop" }));
  onClick(find(".retry"), () => act({ kind: "retry" }));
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
