// Joins agentkit's chat widget to web_chat.py, and joins them again when the server is back.
import { mount } from "/widget.js";

/** `onIdle` is called when a turn ends, `onLink(isUp)` when the link changes, and `refuse(action)`
 *  before each action: if that returns a text, the action is not sent and the text is shown. */
export function connectChat(element, path, { onIdle, onLink, refuse } = {}) {
  let chat, socket;
  let unanswered = ""; // The text of a message that the server has not confirmed.
  const box = () => element.querySelector("input[type=text]");

  function send(action) {
    const refusal = socket.readyState === WebSocket.OPEN ? refuse?.(action) : "Not sent. Wait for the server.";
    if (refusal) return queueMicrotask(() => chat.receive({ refusal }));
    unanswered = action.text ?? "";
    socket.send(JSON.stringify(action));
  }

  function connect() {
    socket = new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));
    socket.onopen = () => {
      const [draft, hadFocus] = [box()?.value || unanswered, element.contains(document.activeElement)];
      chat?.close();
      chat = mount(element, {}, send);
      box().value = draft;
      if (hadFocus) box().focus();
      onLink?.(true);
    };
    socket.onmessage = ({ data }) => {
      const change = JSON.parse(data);
      if ("refusal" in change) unanswered = "";
      chat.receive(change);
      // Its title is enough here. The rest is written for the course.
      element.querySelector(".ak-chat-notice details")?.replaceWith(element.querySelector(".ak-chat-notice b"));
      if (change.working === "") onIdle?.();
    };
    socket.onclose = () => {
      onLink?.(false);
      setTimeout(connect, 1500);
    };
  }
  connect();
}
