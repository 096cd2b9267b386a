"use strict";
// The list of the status page. Only some rows are in the document, so that 10,000 functions cost no more than 200.
// Names reach the document only as text nodes, and never as markup.
{
  const PAGE = 200;
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const functions = JSON.parse(byId("data").textContent).map(([game, name, state, isStale, checks, remark]) => (
    { game, name, state, isStale, checks, remark }
  ));
  // The functions that have cases come first, whichever game they are of.
  functions.sort((a, b) => (b.checks.length > 0) - (a.checks.length > 0));

  const checkLine = ([name, text, page]) => make("div", {}, page ? make("a", { href: page }, name) : name, `: ${text}`);
  // A verdict that is out of date is not drawn in its colour.
  const row = (each) => make("tr", {},
    make("td", {},
      make("span", { className: each.isStale ? "badge" : `badge ${each.state}` }, each.state),
      make("small", {}, each.isStale ? "out of date" : "")),
    make("td", {}, each.name),
    make("td", {}, each.remark, ...each.checks.map(checkLine)));

  const body = byId("functions").tBodies[0];
  let found = [];
  const showMore = () => {
    body.append(...found.slice(body.rows.length, body.rows.length + PAGE).map(row));
    byId("count").textContent = `${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} shown.`;
    byId("more").hidden = body.rows.length === found.length;
  };
  const filter = () => {
    const wanted = byId("name").value.trim().toLowerCase();
    const [state, game] = [byId("state").value, byId("game").value];
    const isNamed = (each) => [each.name, ...each.checks.map(([name]) => name)].some((name) => name.toLowerCase().includes(wanted));
    const hasState = (each) => state === "" || each.state === state || (state === "out of date" && each.isStale);
    found = functions.filter((each) => isNamed(each) && hasState(each) && (game === "" || each.game === Number(game)));
    body.replaceChildren();
    showMore();
  };
  byId("more").addEventListener("click", showMore);
  for (const control of ["name", "state", "game"]) byId(control).addEventListener("input", filter);
  filter();
  // After Back, a browser restores the controls without an input event.
  addEventListener("pageshow", () => setTimeout(filter));
}
