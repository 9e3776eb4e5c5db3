
// The chat as a notebook's widget. notebook.py puts this after chat.js.

const PIECE = 1_000_000;

function sendInPieces(model, action) {
  // In ASCII, so that no piece ends with half a character.
  const escape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(action).replace(/[^ -~]/g, escape);
  for (let start = 0; start < text.length; start += PIECE) {
    const end = start + PIECE;
    model.send({ start, piece: text.slice(start, end), is_last: end >= text.length });
  }
}

export default {
  render({ model, el }) {
    const chat = mount(el, model.get("value"), (action) => sendInPieces(model, action));
    model.on("msg:custom", chat.receive);
    const controls = el.querySelector(".ak-chat-controls");
    controls.classList.add("ak-needs-kernel");
    controls.dataset.lmSuppressShortcuts = "true"; // Keys pressed here are not notebook commands.
    return chat.close;
  },
};
