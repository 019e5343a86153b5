"use strict";
// The page is whole without this script. It keeps each cluster as text, and builds only what is on show.
const root = document.documentElement;
root.classList.add("js");

document.addEventListener("DOMContentLoaded", () => {
  const CLUSTERS_A_PAGE = 50, ROWS_A_PAGE = 100, CLUSTERS_TO_OPEN = 3;
  const [TEXT, SHARED, KIND, ACCOUNT, STATUS, COST, MARKS, EVIDENCE] = [0, 1, 2, 3, 4, 5, 6, 7];
  const COLUMNS = [KIND, TEXT, EVIDENCE, STATUS, COST];
  const FILTERS = ["search", "verdict", "status", "account", "kind", "cause"];
  const $ = (id) => document.getElementById(id);
  const list = $("groups");
  const groups = JSON.parse($("index").textContent);
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  const number = (value) => value.toLocaleString("en");
  const ORDERS = {
    cost: (a, b) => b.cost - a.cost,
    wasted: (a, b) => b.wasted - a.wasted,
    size: (a, b) => b.rows.length - a.rows.length,
    due: (a, b) => compare(a.due ?? Infinity, b.due ?? Infinity),
    name: (a, b) => compare(a.name, b.name),
  };
  let found = [], shown = 0;

  const sources = [...list.children];
  groups.forEach((group, at) => { group.source = sources[at]; });

  function button(text, action) {
    const element = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    element.addEventListener("click", action);
    return element;
  }

  function build(group) {
    const { source } = group;
    const parts = (source.tagName === "NOSCRIPT" ? source.textContent : source.outerHTML).split("<!-" + "-r-->");
    const holder = document.createElement("template");
    holder.innerHTML = parts.shift() + parts.pop();
    const element = holder.content.firstElementChild;
    group.markup = parts;
    group.more = button("", () => fill(group, group.limit + ROWS_A_PAGE));
    element.append(group.more);
    element.addEventListener("toggle", () => element.open && fill(group, group.limit));
    const headers = element.querySelectorAll("th");
    headers.forEach((header, at) => header.replaceChildren(button(header.textContent, () => {
      const again = group.column === COLUMNS[at];
      group.direction = again ? -group.direction : COLUMNS[at] === COST ? -1 : 1;
      group.column = COLUMNS[at];
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", group.direction > 0 ? "ascending" : "descending");
      fill(group, ROWS_A_PAGE);
    })));
    return element;
  }

  function fill(group, limit) {
    const { rows, column, direction, matches } = group;
    if (column !== undefined) matches.sort((a, b) => direction * compare(rows[a][column] ?? -1, rows[b][column] ?? -1));
    group.limit = limit;
    group.element.querySelector("tbody").innerHTML = matches.slice(0, limit).map((at) => group.markup[at]).join("");
    group.more.hidden = matches.length <= limit;
    group.more.textContent = `Show more of ${number(matches.length)} resources`;
  }

  function showUpTo(count) {
    for (const group of found.slice(shown, count)) {
      group.element ??= build(group);
      group.limit = ROWS_A_PAGE;
      if (group.element.open) fill(group, ROWS_A_PAGE);
      list.append(group.element);
    }
    shown = Math.min(Math.max(shown, count), found.length);
    $("more").hidden = shown === found.length;
    $("more").textContent = `Show more of ${number(found.length)} clusters`;
  }

  function open(group) {
    group.element.open = true;
    fill(group, group.limit);
  }

  function update() {
    const [search, verdict, status, account, kind, cause] = FILTERS.map((id) => $(id).value);
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    let resources = 0;
    found = groups.filter((group) => {
      if ((verdict && group.verdict !== verdict) || (cause && group.cause !== cause)) return false;
      const wanted = words.filter((word) => !group.text.includes(word));
      group.matches = [];
      group.rows.forEach((row, at) => {
        if ((kind && row[KIND] !== kind) || (account && row[ACCOUNT] !== account)) return;
        if (status && row[STATUS] !== status && !row[MARKS].includes(status)) return;
        const shared = group.shared[row[SHARED]];
        if (wanted.every((word) => row[TEXT].includes(word) || shared.includes(word))) group.matches.push(at);
      });
      resources += group.matches.length;
      return group.matches.length > 0;
    }).sort(ORDERS[$("sort").value]);
    const narrowed = FILTERS.some((id) => $(id).value);
    const total = groups.reduce((sum, group) => sum + group.rows.length, 0);
    $("shown").textContent = `${narrowed ? `${number(resources)} of ` : ""}${number(total)} resource${total === 1 ? "" : "s"}`;
    for (const group of groups) {
      if (group.openedBySearch) group.element.open = group.openedBySearch = false;
    }
    list.replaceChildren();
    shown = 0;
    showUpTo(CLUSTERS_A_PAGE);
    if (narrowed && found.length <= CLUSTERS_TO_OPEN) {
      for (const group of found) {
        group.openedBySearch = !group.element.open;
        open(group);
      }
    }
  }

  function filterBy(values) {
    for (const id of FILTERS) $(id).value = values[id] ?? "";
    update();
  }

  function reveal(hash) {
    const group = /^#c\d+$/.test(hash) && groups[hash.slice(2)];
    if (!group) return;
    if (!group.element?.isConnected || group.matches.length < group.rows.length) filterBy({});
    if (!group.element?.isConnected) {
      found = [group, ...found.filter((other) => other !== group)];
      list.replaceChildren();
      shown = 0;
      showUpTo(CLUSTERS_A_PAGE);
    }
    open(group);
    group.element.scrollIntoView();
    group.element.firstElementChild.focus({ preventScroll: true });
  }

  $("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  });
  if (groups.length) {
    for (const id of [...FILTERS, "sort"]) $(id).addEventListener("input", update);
    $("clear").addEventListener("click", () => filterBy({}));
    $("more").addEventListener("click", () => showUpTo(shown + CLUSTERS_A_PAGE));
    document.addEventListener("click", ({ target }) => {
      const link = target.closest("a[href^='#']");
      if (link?.dataset.cause || link?.dataset.search) filterBy(link.dataset);
      else if (link?.hash === location.hash) reveal(link.hash);
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input, select")) return;
      event.preventDefault();
      $("search").focus();
    });
    addEventListener("hashchange", () => reveal(location.hash));
    addEventListener("beforeprint", () => found.slice(0, shown).forEach((group) => fill(group, group.limit)));
    update();
  }
  root.classList.add("ready");
  reveal(location.hash);
});
