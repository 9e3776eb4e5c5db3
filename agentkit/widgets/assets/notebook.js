
// The chat as a notebook's widget. notebook.py puts this after chat.js.

export default {
  render({ model, el }) {
    const chat = mount(el, model.get("value"), (action) => model.send(action));
    model.on("msg:custom", chat.receive);
    const controls = el.querySelector(".ak-chat-controls");
    controls.classList.add("ak-needs-kernel");
    controls.dataset.lmSuppressShortcuts = "true"; // Keys pressed here are not notebook commands.
    return chat.close;
  },
};
