// A kernel that has ended cannot say so. The browser has to notice by itself.

export default {
  render({ model, el }) {
    el.classList.add("ak-kernel-notice");
    el.setAttribute("role", "alert");

    function isGone() {
      // JupyterLab drops a kernel's comms (its channels to widgets) at a restart, a crash or a
      // shutdown. Other front ends only mark the widget.
      const manager = model.widget_manager;
      if (manager && "kernel" in manager) return !manager.kernel?.hasComm(model.get("comm_id"));
      return el.classList.contains("jupyter-widgets-disconnected");
    }

    const timer = setInterval(() => {
      const gone = isGone();
      if (!el.parentElement || gone === Boolean(el.textContent)) return;
      el.textContent = gone
        ? "The kernel has restarted or stopped. Run the cells above, then run this cell again."
        : "";
      for (const part of el.parentElement.querySelectorAll(".ak-needs-kernel")) part.inert = gone;
    }, 500);

    // JupyterLab moves the focus at a click only if it is not in the clicked cell already.
    function giveBackFocus(event) {
      const box = el.parentElement;
      if (box?.contains(document.activeElement) && !box.contains(event.target)) {
        el.closest(".jp-Cell")?.focus({ preventScroll: true });
      }
    }
    document.addEventListener("pointerdown", giveBackFocus, true);
    return () => {
      clearInterval(timer);
      document.removeEventListener("pointerdown", giveBackFocus, true);
    };
  },
};
