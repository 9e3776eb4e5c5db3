// Sends the forms without leaving the page, and keeps the two lists up to date.
import { connectChat } from "./chat.js";

const find = (selector) => document.querySelector(selector);
const form = find("#new");
const limit = Number(form.dataset.limit);

function say(element, text, isProblem) {
  element.textContent = text;
  element.className = isProblem ? "problem" : "done";
  element.focus();
}

/** Items that are still there stay as they are, with the focus and with what was typed in them. */
async function refresh() {
  const response = await fetch("/").catch(() => null);
  if (response?.status === 401) location.assign("/sign-in");
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // Tabs share one cookie, so a sign-in in another tab changes who this page acts as.
  if (fresh.body.dataset.person !== document.body.dataset.person) return location.reload();
  for (const list of document.querySelectorAll("#inbox, #mine")) {
    const items = [...fresh.getElementById(list.id).children];
    for (const old of [...list.children]) if (!items.some(({ id }) => id === old.id)) old.remove();
    items.forEach((item, index) => {
      if (list.children[index]?.id !== item.id) list.insertBefore(item, list.children[index] ?? null);
    });
  }
}

document.querySelector("main").addEventListener("submit", async (event) => {
  event.preventDefault();
  const sent = event.target;
  const outcome = find(sent === form ? "#sent" : "#decided");
  if (sent.ariaBusy) return;
  if (sent.elements.receipt?.files[0]?.size > limit) {
    return say(outcome, `That is too large. Send a receipt of up to ${limit / 1e6} MB.`, true);
  }
  sent.ariaBusy = "true";
  outcome.textContent = "Working…";
  try {
    const response = await fetch(sent.action, { method: "POST", body: new FormData(sent) });
    if (response.ok && sent === form) form.reset();
    say(outcome, await response.text(), !response.ok);
  } catch {
    say(outcome, "The server did not answer. Look at the list before you try again.", true);
  }
  sent.ariaBusy = null;
  refresh();
});

// The second half of a double click could land on the next claim, once the first has left the list.
find("#inbox")?.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

/** A receipt that the model cannot see moves from the chat to the form. */
function refuse({ files = [] }) {
  const kind = (file) => (atob(file.data.slice(0, 1400)).includes("%PDF-") ? "pdf" : "image");
  const unseen = files.find((file) => form.dataset.unreadable.includes(kind(file)));
  if (!unseen) return "";
  const moved = new DataTransfer();
  moved.items.add(new File([Uint8Array.from(atob(unseen.data), (c) => c.charCodeAt(0))], unseen.name));
  form.elements.receipt.files = moved.files;
  setTimeout(() => {
    for (const chip of document.querySelectorAll("#chat .files button")) {
      if (chip.textContent === unseen.name) chip.click();
    }
    form.elements.merchant.focus();
  });
  return `This model cannot see ${unseen.name}. It is now in the form New claim: type the details there.`;
}

function onLink(isUp) {
  find("#offline").hidden = isUp;
  refresh();
}

connectChat(find("#chat"), "/chat", { onIdle: refresh, onLink, refuse });
addEventListener("focus", refresh);
setInterval(() => document.hidden || refresh(), 15000);
