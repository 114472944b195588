"use strict";

// Lists a report's items. Every text is a list of numbers, each of which names a piece of it.
(() => {
  document.getElementById("no-scripts").remove();
  const island = document.getElementById("data");
  if (!island) return;
  const PAGE = 25;
  const MOST_CHOICES = 200;
  const { columns, signs, pieces, calls, entries } = JSON.parse(island.textContent);
  const piece = (number) => pieces[number];
  const named = (texts) => texts.map(([name, ...rest]) => [piece(name), rest.map(piece).join("")]);
  const items = entries.map(([cells, tone, fields, notes, made]) => {
    const [id, ...values] = cells.map(piece);
    return { id, values, tone, fields, notes, made };
  });

  const search = el("input", { type: "search", placeholder: "Search  /", ariaLabel: "Search the items" });
  const facets = columns.map(facet).filter(Boolean);
  const count = el("span", { role: "status" });
  const rows = el("div", { className: "rows" });
  const more = el("button", { onclick: () => showMore(4 * PAGE).querySelector("summary").focus() }, "Show more");
  const filters = el("div", { className: "filters", role: "search", oninput: filter }, search, facets.map((f) => f.select));
  const download = el("button", { onclick: saveCsv }, "Download CSV");
  let matching = items;

  function facet(name, column) {
    const counts = new Map();
    for (const { values } of items) counts.set(values[column], (counts.get(values[column]) ?? 0) + 1);
    counts.delete("");
    if (!counts.size || counts.size > MOST_CHOICES) return null;
    const sorted = [...counts].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
    const options = sorted.map(([value, n]) => el("option", { value }, `${value} (${n.toLocaleString("en")})`));
    const select = el("select", { ariaLabel: name }, el("option", { value: "" }, `${name}: any`), options);
    return { name, column, counts, select };
  }

  // A prompt's template is the same for every item, so only the reply is searched.
  function searchable(item) {
    const replies = item.made.map((call) => calls[call][1].at(-1));
    const texts = named([...item.fields, ...item.notes, ...replies]).map(([, text]) => text);
    return [item.id, ...item.values, ...texts].join("\n").toLowerCase();
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = facets.map(({ column, select }) => [column, select.value]).filter(([, value]) => value);
    matching = items.filter(
      (item) =>
        chosen.every(([column, value]) => item.values[column] === value) &&
        words.every((word) => (item.text ??= searchable(item)).includes(word)),
    );
    count.textContent = `${matching.length.toLocaleString("en")} of ${items.length.toLocaleString("en")} items`;
    rows.replaceChildren();
    showMore(PAGE);
  }

  function showMore(amount) {
    const shown = rows.childElementCount;
    const added = matching.slice(shown, shown + amount).map(row);
    rows.append(...added);
    more.hidden = rows.childElementCount === matching.length;
    return added[0];
  }

  function row(item) {
    const [outcome, ...values] = item.values;
    const cells = values.map((value, at) => [columns[at + 1], value]).filter(([, value]) => value);
    const category = cells.find(([name]) => name === "category");
    const preview = named(item.fields.length ? item.fields : item.notes).map(([, text]) => text.slice(0, 200));
    const summary = el(
      "summary",
      {},
      el("span", { className: `badge ${item.tone}` }, el("span", { ariaHidden: "true" }, signs[item.tone]), outcome),
      el(
        "span",
        { className: "about" },
        el("span", {}, preview.join(" · ")),
        el("small", {}, category ? `${item.id} · ${category[1]}` : item.id),
      ),
      el(
        "span",
        { className: "cells" },
        cells.filter((cell) => cell !== category).map(([name, value]) => el("span", { title: value }, el("small", {}, name), value)),
      ),
    );
    const details = el("details", {}, summary);
    details.addEventListener("toggle", () => details.append(opened(item)), { once: true });
    return details;
  }

  function opened(item) {
    const made = item.made.flatMap((call, at) => {
      const [title, turns] = calls[call];
      const place = item.made.length > 1 ? ` ${at + 1} of ${item.made.length}` : "";
      return [el("h3", {}, `Call${place} `, el("small", {}, piece(title))), namedTexts(named(turns), "call")];
    });
    return el("div", { className: "opened" }, namedTexts(named([...item.fields, ...item.notes])), made);
  }

  // A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
  function csvCell(text) {
    const formula = /^\s*[=+\-@＝＋－＠]/.test(text) && !/^-\d+(\.\d+)?(e[+-]?\d+)?$/.test(text);
    return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  }

  function saveCsv() {
    const texts = matching.map((item) => Map.groupBy(named([...item.fields, ...item.notes]), ([name]) => name));
    const names = [...new Set(texts.flatMap((own) => [...own.keys()]))];
    const cell = (own, name) => (own.get(name) ?? []).map(([, text]) => text).join("\n");
    const table = [
      ["id", ...columns, ...names],
      ...matching.map((item, at) => [item.id, ...item.values, ...names.map((name) => cell(texts[at], name))]),
    ];
    const csv = table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
    const href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
    el("a", { href, download: "items.csv" }).click();
  }

  // A cell of the confusion table leads to the items that it counts.
  for (const cell of document.querySelectorAll("[data-filters]")) {
    const wanted = JSON.parse(cell.dataset.filters);
    const known = ([name, value]) => facets.some((f) => f.name === name && f.counts.has(value));
    if (!Object.entries(wanted).every(known)) continue;
    const title = `Show the items: ${Object.entries(wanted).map((pair) => pair.join(" ")).join(", ")}`;
    const onclick = () => {
      for (const { name, select } of facets) select.value = wanted[name] ?? "";
      search.value = "";
      filter();
      document.getElementById("items").scrollIntoView();
      rows.querySelector("summary")?.focus({ preventScroll: true });
    };
    cell.append(el("button", { title, ariaLabel: title, onclick }));
  }

  document.addEventListener("keydown", (event) => {
    if (hasModifier(event) || isTyping(event)) return;
    const here = event.target.closest("details");
    const step = { j: here?.nextElementSibling ?? here ?? rows.firstChild, k: here?.previousElementSibling };
    const target = event.key === "/" ? search : step[event.key]?.querySelector("summary");
    if (!target) return;
    event.preventDefault();
    target.focus();
  });

  document.getElementById("listing").append(filters, el("div", { className: "count" }, count, download), rows, more);
  filter();
})();
