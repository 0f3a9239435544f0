// The view is what follows # in the address, which a browser sends to no server. Controls only change the view.
(() => {
  "use strict";
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);
  const token = new URLSearchParams(location.search).get("token");
  const stated = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  let view = stated();
  let wanted = null; // the part to which the focus goes, once it is filled

  // Of keys such as "row cell.", one that ends in a point stands for all that begin so.
  const among = (keys = "") =>
    [...view].filter(([key]) => keys.split(" ").some((each) => (each.endsWith(".") ? key.startsWith(each) : key === each)));

  async function post(path, body, signal) {
    const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body), signal };
    const reply = await fetch(`page/${path}`, request).catch(() => {
      throw new Error("The server does not answer. Is whybox serve still running?");
    });
    if (reply.ok) return reply;
    const { detail } = await reply.json().catch(() => ({}));
    throw new Error(detail ?? `The server answered with the status ${reply.status}.`);
  }

  // Show progress in `status` while `work` runs, and then its warnings or its error. Resolves to whether it worked.
  async function attempt(status, doing, work, signal) {
    const say = (kind, ...parts) => {
      status.className = `status ${kind}`;
      status.replaceChildren(...parts);
    };
    const bar = Object.assign(document.createElement("progress"), { ariaLabel: doing });
    say("", bar, `${doing}…`);
    try {
      const { warnings = [], says = "" } = (await work()) ?? {};
      say(warnings.length ? "warning" : "spoken", warnings.join(" ") || says);
      return true;
    } catch (error) {
      if (!signal?.aborted) say("failure", error.message);
      return false;
    }
  }

  async function fill(part) {
    const [status, content] = part.children;
    const needless = part.dataset.needs && !among(part.dataset.needs).length;
    const asked = needless ? null : Object.fromEntries(among(part.dataset.reads));
    if (part.asked === JSON.stringify(asked)) return;
    part.asked = JSON.stringify(asked);
    part.pending?.abort();
    if (needless) return [status, content].forEach((each) => each.replaceChildren());
    const { signal } = (part.pending = new AbortController());
    content.ariaBusy = true;
    const work = async () => {
      const { html, warnings } = await (await post(part.id, asked, signal)).json();
      const focused = content.contains(document.activeElement) && document.activeElement.id;
      content.innerHTML = html;
      if (focused) byId(focused)?.focus();
      show(content);
      return { warnings, says: content.querySelector("[data-says]")?.textContent };
    };
    const worked = await attempt(status, part.dataset.doing, work, signal);
    if (signal.aborted) return;
    content.ariaBusy = false;
    if (!worked) {
      part.asked = undefined; // so that the same question can be put again
      content.replaceChildren();
    }
    if (wanted === part.id) {
      wanted = null;
      content.querySelector("h3")?.focus({ preventScroll: true });
      part.scrollIntoView({ block: "nearest" });
    }
  }

  const usual = (control) => control.defaultValue ?? control.options[0].value;

  function show(within = document, form = null) {
    // What is typed in another form, and not yet sent, stays.
    for (const control of all("form [name]", form ?? within)) {
      control.value = view.get(control.name) ?? usual(control);
      control.classList.toggle("differs", view.has(control.name) && /^(cell|set|has)\./.test(control.name));
      if (view.has(control.name)) control.closest("details")?.setAttribute("open", "");
    }
    for (const each of all("[data-sets=row]")) each.ariaCurrent = each.value === view.get("row");
    all("[data-reads]", within).forEach(fill);
  }

  // `source` is the control or form that asks for these changes. A null takes its key out of the view.
  function go(source, changes) {
    for (const [key] of among(source.dataset.clears)) view.delete(key);
    for (const [key, value] of changes) value === null ? view.delete(key) : view.set(key, value);
    wanted = source.dataset.shows ?? null;
    if (location.hash !== `#${view}`) history.pushState(null, "", `#${view}`);
    show(document, source.closest("form") ?? byId("editor"));
  }

  function submit(form) {
    const changes = all("[name]", form).map((each) => [each.name, each.value === usual(each) ? null : each.value]);
    go(form, changes);
  }

  const report = async () => (await post("report")).json();
  const statusOf = (control) => control.closest("section").querySelector(".status");

  async function showReport() {
    byId("make").hidden = true;
    byId("make").hidden = await attempt(statusOf(byId("make")), "Auditing the run, which may take a while", async () => {
      const made = await report();
      byId("report").replaceChildren(...new DOMParser().parseFromString(made.html, "text/html").querySelector("main").children);
      browseCases();
      if (byId("report").contains(byId(location.hash.slice(1)))) byId(location.hash.slice(1)).scrollIntoView();
      return made;
    });
  }

  function download(button) {
    const suffix = button.dataset.download;
    const asked = "withView" in button.dataset ? Object.fromEntries(among("try kind name")) : {};
    attempt(statusOf(button), "Writing the file", async () => {
      const file = suffix === "html" ? new Blob([(await report()).html]) : await (await post(`download/${suffix}`, asked)).blob();
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
      link.download = `${document.body.dataset.name}.${suffix}`;
      link.click();
      setTimeout(URL.revokeObjectURL, 60000, link.href);
    });
  }

  function upload(file) {
    const reader = new FileReader();
    reader.onload = async () => {
      let key;
      const send = async () => ({ key } = await (await post("image", reader.result)).json());
      if (await attempt(byId("explained").firstElementChild, "Sending the image", send)) go(byId("file"), [["image", key]]);
    };
    if (file) reader.readAsDataURL(file);
  }

  addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.id !== "rename") return submit(event.target);
    attempt(statusOf(event.target), "Renaming", async () => {
      await post("rename", all("input", event.target).map((each) => each.value));
      location.reload();
    });
  });
  addEventListener("change", ({ target }) => {
    if (target.id === "file") upload(target.files[0]);
    else if (/^(set|has)\./.test(target.name)) submit(target.form);
  });
  addEventListener("click", ({ target }) => {
    const button = target.closest("button:not([aria-disabled])");
    const { sets, clears, download: suffix } = button?.dataset ?? {};
    if (suffix) download(button);
    else if (sets || clears) go(button, sets ? [[sets, button.value]] : []);
    else if (button?.id === "make") showReport();
  });
  addEventListener("dragover", (event) => byId("file") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!byId("file") || !event.dataTransfer.files.length) return;
    event.preventDefault();
    upload(event.dataTransfer.files[0]);
  });
  // A link to a section leaves the view as it is.
  addEventListener("popstate", () => {
    if (byId(location.hash.slice(1))) return;
    view = stated();
    show();
  });

  show();
  if (byId("make").hidden) showReport();
})();
