// The page is whole without this script, which only chooses what is shown.
"use strict";
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);

  // Paper cannot unfold anything.
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = all("details:not([open])").filter((each) => !each.closest(".case"));
    for (const each of folded) each.open = true;
  });
  addEventListener("afterprint", () => {
    for (const each of folded) each.open = false;
  });

  const tabs = all("#case-list [role=tab]");
  if (!tabs.length) return;
  const panelOf = (tab) => byId(tab.getAttribute("aria-controls"));
  const classes = JSON.parse(byId("case-list").dataset.classes.toLowerCase());
  const shown = () => tabs.filter((tab) => !tab.hidden);

  function pick(chosen) {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      panelOf(tab).classList.toggle("away", tab !== chosen);
    }
  }

  function setState(panel, state) {
    for (const button of all(".switch", panel)) button.setAttribute("aria-pressed", button.dataset.state === state);
    for (const view of all("[data-state]", panel)) view.classList.toggle("picked", view.dataset.state === state);
  }

  // The address names the case, so that a reload or a link opens it. A notebook's frame has no address.
  function choose(tab) {
    pick(tab);
    if (location.protocol !== "about:") history.replaceState(null, "", `#${panelOf(tab).id}`);
  }

  // "Row 20" asks for that case, and a class for the cases that are given it. Then come parts of ids, and words.
  function matching(query) {
    const noun = `${byId("case-list").dataset.noun} `;
    const having = (key, test) => tabs.filter((tab) => test(tab.dataset[key].toLowerCase()));
    if (query.startsWith(noun)) return having("row", (row) => noun + row === query);
    const exact = [...having("row", (row) => row === query), ...having("class", (name) => [name, `class ${name}`].includes(query))];
    if (exact.length || classes.includes(query)) return exact;
    return tabs.filter((tab) => {
      const said = /^\d+$/.test(query) ? [] : all("h3, .sentence, .quote", panelOf(tab));
      const text = [tab.dataset.row, ...said.map((each) => each.textContent)].join(" ").toLowerCase();
      return query.split(" ").every((word) => text.includes(word));
    });
  }

  function filter() {
    const [kind, name] = [byId("case-kind").value, byId("case-class").value];
    const found = matching(byId("case-search").value.toLowerCase().trim().replace(/\s+/g, " "));
    for (const tab of tabs) {
      const fits = (!kind || tab.dataset.kind === kind) && (!name || tab.dataset.class === name);
      tab.hidden = !fits || !found.includes(tab);
    }
    const left = shown();
    pick(left.find((tab) => tab.getAttribute("aria-selected") === "true") ?? left[0]);
    byId("case-count").value = `${left.length} of ${tabs.length} cases`;
    byId("case-none").hidden = left.length > 0;
    byId("case-list").hidden = left.length === 0;
  }

  byId("case-list").addEventListener("keydown", (event) => {
    const left = shown();
    const at = left.indexOf(document.activeElement);
    const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: -1 };
    if (!(event.key in to)) return;
    event.preventDefault();
    const next = left.at(to[event.key] % left.length);
    choose(next);
    next.focus();
  });

  for (const tab of tabs) {
    const panel = panelOf(tab);
    panel.setAttribute("role", "tabpanel");
    panel.setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("click", () => choose(tab));
    for (const button of all(".switch", panel)) {
      button.disabled = false;
      button.addEventListener("click", () => {
        setState(panel, button.getAttribute("aria-pressed") === "true" ? "0" : button.dataset.state);
      });
    }
    // The readout sticks to the top, where the browser would take a control beneath it to be in view.
    panel.addEventListener("focusin", ({ target }) => {
      const covered = panel.querySelector(".readout").getBoundingClientRect().bottom - target.getBoundingClientRect().top;
      if (covered > 0) scrollBy(0, -covered - 8);
    });
    setState(panel, "0");
  }
  for (const control of all(".filters, #case-list, .readout")) control.hidden = false;
  document.querySelector(".filters").addEventListener("input", filter);
  document.querySelector(".browser").classList.add("live");
  pick(tabs.find((tab) => `#${panelOf(tab).id}` === location.hash));
  filter();
})();
