// Tells a learner whose browser cannot run the lessons. Old browsers must be able to read this file.

(function () {
  function refuse(problem, fix) {
    var notice = document.createElement("div");
    notice.id = "course-refusal";
    notice.setAttribute("role", "alert");
    notice.innerHTML =
      "<h1>The lessons cannot run in this browser</h1><p>" + problem + "</p><p><b>" + fix + "</b></p>" +
      '<p>You can still <a href="../../index.html">read every lesson</a>, with its answers.</p>';
    document.body.appendChild(notice);
  }

  function hasStorage() {
    try {
      return Boolean(window.localStorage && window.indexedDB);
    } catch (error) {
      return false;
    }
  }

  if (location.protocol === "file:") {
    refuse("This page was opened from a disk, and it needs a web server.", "Run: python start.py serve");
  } else if (!(window.WebAssembly && WebAssembly.Suspending)) {
    refuse(
      "It lacks a part of WebAssembly (JSPI) that Python needs here.",
      "Open this address in Chrome or Edge 137, or Firefox 153, or a later version."
    );
  } else if (!hasStorage()) {
    refuse("It does not let this site save your work.", "Allow cookies and site data for this address.");
  }
})();
