"use strict";
// The lists of a sweep's index. Only a page of each is in the document, so that 10,000 functions cost no more than 100.
// Names reach the document only as text nodes, and never as markup.
{
  const PAGE = 100;
  const RIGHT = ["identical", "proved", "equal"];
  const byId = (id) => document.getElementById(id);
  const count = (number) => number.toLocaleString("en");
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  const data = JSON.parse(byId("data").textContent);
  const functions = data.rows.map(([state, name, unit, remark, change, size, page], urgency) => (
    { state, name, unit, remark, change, size, page, urgency, isWorse: change.startsWith("worse") }
  ));

  // The units come in the order of their most urgent functions.
  const units = new Map();
  for (const { state, unit: name, size } of functions) {
    if (!units.has(name)) units.set(name, { name, size: 0, right: 0, sizes: new Map() });
    if (state === "only rebuilt") continue;
    const unit = units.get(name);
    unit.size += size;
    unit.right += RIGHT.includes(state) ? size : 0;
    unit.sizes.set(state, (unit.sizes.get(state) ?? 0) + size);
  }
  const partRight = (unit) => unit.right / (unit.size || 1);

  // Makes a table sortable by `keys`, one for each column. Returns the function that gives it its items.
  const pagedTable = (id, keys, drawRow) => {
    let items = [];
    let order = () => 0;
    const body = byId(id).tBodies[0];
    const showMore = () => {
      body.append(...items.slice(body.rows.length, body.rows.length + PAGE).map(drawRow));
      byId(`${id}-count`).textContent = `${count(body.rows.length)} of ${count(items.length)} ${id} shown.`;
      byId(`${id}-more`).hidden = body.rows.length === items.length;
    };
    const show = (newItems) => {
      items = newItems.sort(order);
      body.replaceChildren();
      showMore();
    };
    byId(`${id}-more`).addEventListener("click", showMore);
    const headings = [...byId(id).tHead.rows[0].cells];
    const collator = new Intl.Collator();
    headings.forEach((heading, column) => heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const key = keys[column];
      order = (a, b) => sign * (typeof key(a) === "number" ? key(a) - key(b) : collator.compare(key(a), key(b)));
      show(items);
    }));
    return show;
  };

  const functionRow = (each) => make("tr", { className: each.isWorse ? "worse" : "" },
    make("td", {}, make("span", { className: `badge ${each.state}` }, each.state), make("small", {}, each.change)),
    make("td", {}, each.page ? make("a", { href: each.page }, each.name) : each.name, make("small", {}, each.remark)),
    make("td", {}, each.unit),
    make("td", { className: "number" }, count(each.size)));

  const barOf = (unit) => make("div", { className: "bar" }, ...data.states.filter((state) => unit.sizes.has(state)).map((state) => {
    const part = make("i", { title: `${state}: ${count(unit.sizes.get(state))} bytes` });
    part.dataset.state = state;
    part.style.flexGrow = unit.sizes.get(state);
    return part;
  }));

  // A unit that is not wholly right must not be rounded up to 100%.
  const unitRow = (unit) => make("tr", {},
    make("td", {}, make("button", { type: "button", onclick: () => chooseUnit(unit.name) }, unit.name || "(no unit)"), barOf(unit)),
    make("td", { className: "number" }, count(unit.size)),
    make("td", { className: "number" }, unit.size ? `${Math.floor(100 * partRight(unit))}%` : ""));

  const showFunctions = pagedTable("functions", ["urgency", "name", "unit", "size"].map((key) => (each) => each[key]), functionRow);
  const showUnits = pagedTable("units", [(unit) => unit.name, (unit) => unit.size, partRight], unitRow);

  let chosenUnit = null;
  const filter = () => {
    const wanted = byId("filter").value.trim().toLowerCase();
    const state = byId("state").value;
    const isNamed = (each) => each.name.toLowerCase().includes(wanted) || each.unit.toLowerCase().includes(wanted);
    const hasState = (each) => state === "" || each.state === state || (state === "worse" && each.isWorse);
    const found = functions.filter((each) => isNamed(each) && hasState(each));
    showFunctions(found.filter((each) => chosenUnit === null || each.unit === chosenUnit));
    showUnits([...new Set(found.map((each) => units.get(each.unit)))]);
  };
  const chooseUnit = (name) => {
    chosenUnit = name;
    Object.assign(byId("every-unit"), { hidden: name === null, textContent: `Only in ${name || "(no unit)"} ×` });
    filter();
    byId("filter").scrollIntoView({ block: "nearest" });
  };

  byId("every-unit").addEventListener("click", () => chooseUnit(null));
  for (const control of ["filter", "state"]) byId(control).addEventListener("input", filter);
  for (const button of byId("shares").children) {
    button.addEventListener("click", () => {
      byId("state").value = byId("state").value === button.value ? "" : button.value;
      filter();
    });
  }
  filter();
  // After Back, a browser restores the controls without an input event, and some do so just after this event.
  addEventListener("pageshow", () => setTimeout(filter));
}
