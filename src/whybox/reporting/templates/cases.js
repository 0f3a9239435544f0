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
    // With no switch pressed, an image shows all its edits side by side.
    const every = state === "0" && !panel.querySelector('.state[data-state="0"]');
    for (const view of all(".state", panel)) view.classList.toggle("away", !every && view.dataset.state !== state);
  }

  // "Row 20", or "20", asks for that case and not for one whose sentence holds a 20.
  function matching(query) {
    const noun = `${byId("case-list").dataset.noun} `;
    const row = query.startsWith(noun) ? query.slice(noun.length) : query;
    const named = tabs.filter((tab) => tab.dataset.row.toLowerCase() === row);
    if (named.length || /^\d+$/.test(row)) return named;
    return tabs.filter((tab) => {
      const text = all("h3, .sentence, .quote", panelOf(tab)).map((each) => each.textContent).join(" ");
      return query.split(" ").every((word) => text.toLowerCase().includes(word));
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
    pick(next);
    next.focus();
  });

  for (const tab of tabs) {
    const panel = panelOf(tab);
    panel.setAttribute("role", "tabpanel");
    panel.setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("click", () => pick(tab));
    for (const button of all(".switch", panel)) {
      button.disabled = false;
      button.addEventListener("click", () => {
        setState(panel, button.getAttribute("aria-pressed") === "true" ? "0" : button.dataset.state);
      });
    }
    setState(panel, "0");
  }
  for (const control of all(".filters, #case-list, .switches, .readout")) control.hidden = false;
  document.querySelector(".filters").addEventListener("input", filter);
  document.querySelector(".browser").classList.add("live");
  filter();
})();
