"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

// The chosen theme is kept in the window's name, which outlives a link between files.
const setTheme = (theme) => { document.documentElement.style.colorScheme = window.name = theme; };
if (["light", "dark"].includes(window.name)) setTheme(window.name);
one("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.style.colorScheme || system) === "dark" ? "light" : "dark");
});

for (const button of all(".copy")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    const confirm = (isCopied) => {
      button.textContent = isCopied ? "Copied" : "Selected";
      setTimeout(() => { button.textContent = "Copy"; }, 1500);
    };
    // The older way also works where a page is refused the clipboard. If both fail, the command is at least selected.
    if (document.execCommand("copy")) confirm(true);
    else if (!navigator.clipboard) confirm(false);
    else navigator.clipboard.writeText(button.previousElementSibling.textContent).then(() => confirm(true), () => confirm(false));
  });
}

// A saved world lies beside the page, wherever the report has been moved to.
for (const word of location.protocol === "file:" ? all("[data-from-page]") : []) {
  const url = new URL(word.dataset.fromPage.split("/").map(encodeURIComponent).join("/"), location);
  const path = (url.host ? `//${url.host}` : "") + decodeURIComponent(url.pathname).replace(/^\/(?=[A-Za-z]:)/, "");
  if (/^[\w@%+=:,./-]+$/.test(path)) word.textContent = path;
  else if (/^[A-Za-z]:[^"$`%]*$/.test(path)) word.textContent = `"${path}"`;
  else word.textContent = `'${path.replaceAll("'", `'"'"'`)}'`;
}

// Scrolls each listing to its marked line.
const centre = () => {
  for (const marked of [...all(".partial").slice(0, 1), ...all(".first, .here")]) {
    const box = marked.closest(".scroll");
    box.scrollTop = marked.offsetTop + (marked.offsetHeight - box.clientHeight) / 2;
  }
};
centre();
for (const finding of all(".finding")) finding.addEventListener("toggle", centre);

for (const select of all("select.frames")) {
  const showFrame = () => {
    all(".frame", select.closest("section")).forEach((frame, n) => { frame.hidden = n !== select.selectedIndex; });
    centre();
  };
  select.addEventListener("change", showFrame);
  addEventListener("pageshow", () => setTimeout(showFrame));
}

if (one("#cases")) {
  const rows = all("#cases tbody tr");
  const [text, verdict, against] = ["#filter", "#verdict", "#against"].map(one);
  // The value of an option lists what it admits. An empty value admits everything.
  const admits = (select, value) => select.value === "" || select.value.split(" ").includes(value);
  const filter = () => {
    const wanted = text.value.trim().toLowerCase();
    for (const row of rows) {
      const isNamed = row.cells[1].textContent.toLowerCase().includes(wanted);
      row.hidden = !(isNamed && admits(verdict, row.dataset.verdict) && admits(against, row.dataset.against));
    }
    one("#no-match").hidden = rows.some((row) => !row.hidden);
  };
  for (const control of [text, verdict, against]) control.addEventListener("input", filter);
  // After Back, a browser restores the controls without an input event, and some do so just after this event.
  addEventListener("pageshow", () => setTimeout(filter));

  all("#cases thead th").forEach((heading, column, headings) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => row.cells[column].dataset.key;
    rows.sort((a, b) => sign * (key(a) - key(b) || key(a).localeCompare(key(b))));
    one("#cases tbody").append(...rows);
  }));
}
