"use strict";

// Labelling by keyboard. The page moves on at once, and steps are saved in order behind it.
(() => {
  const root = document.getElementById("labelling");
  if (!root) return;
  const ANSWER_KEYS = "123456789abcdefghilmnopqrstvwxyz";
  const QUEUES = {
    unlabelled: ["Unlabelled", "The judge's verdict is hidden, so that it can't sway you."],
    disagreements: [
      "Disagreements",
      "The judge and the label differ on these. A label changed here is counted on the next receipt.",
    ],
  };
  const [tabs, answers] = ["tabs", "answers"].map((className) => el("div", { className }));
  const note = el("p", { className: "quiet" });
  const card = el("div", { className: "card question", tabIndex: -1, ariaLive: "polite" });
  const status = el("span", { role: "status" });
  const problem = el("p", { className: "notice", role: "alert", hidden: true });
  const keyed = (key, text, onclick, more) => el("button", { onclick, ...more }, key && el("kbd", {}, key), text);
  const moves = [keyed("k", "Back", () => move(-1)), keyed("j", "Skip", () => move(1)), keyed("u", "Undo", undo)];

  let suite, shown, place;
  let saving = Promise.resolve();
  let unsaved = 0;
  let epoch = 0; // A failure or a reload drops the steps that were waiting behind it.
  const questions = () => suite.queues[shown].questions;
  const waiting = (queue) => queue.waiting - queue.questions.filter((question) => question.done).length;
  const anyWaiting = () => Object.values(suite.queues).some(waiting);

  async function ask(path, step) {
    const options = step && { method: "POST", body: JSON.stringify(step), headers: { "Content-Type": "application/json" } };
    const gone = () => Promise.reject(new Error("voirdire view isn't answering; start it again, and open its new address"));
    const response = await fetch(`${location.pathname}/${path}`, options).catch(gone);
    const body = await response.json().catch(gone);
    if (!response.ok) throw Object.assign(new Error(body.problem), { outdated: response.status === 409 });
    return body;
  }

  async function load(queue, id) {
    suite = await ask("queues");
    epoch += 1;
    const holding = Object.keys(QUEUES).find((name) => suite.queues[name].questions.some((q) => q.id === id));
    open(holding ?? queue ?? (suite.queues.unlabelled.waiting ? "unlabelled" : "disagreements"), id);
  }

  function open(queue, id) {
    shown = queue;
    place = questions().findIndex((question) => question.id === id);
    if (place < 0) place = questions().findIndex((question) => !question.done);
    if (place < 0) place = questions().length;
    draw();
  }

  function complain(text) {
    problem.textContent = text;
    problem.hidden = !text;
  }

  function inTurn(work, question) {
    const started = epoch;
    unsaved += 1;
    complain("");
    status.textContent = "Saving…";
    saving = saving.then(async () => {
      try {
        if (started === epoch) status.textContent = await work();
      } catch (error) {
        status.textContent = "";
        complain(`Not saved${unsaved > 1 ? ", nor what came after it" : ""}: ${error.message}.`);
        await load(shown, question?.id).catch(() => (epoch += 1));
      }
      unsaved -= 1;
    });
  }

  function answer(value) {
    const question = questions()[place];
    if (!question || (value === null && question.label === null)) return;
    question.done = true;
    move(1);
    inTurn(async () => {
      const before = question.label;
      Object.assign(question, await ask("steps", { action: "label", id: question.id, stamp: question.stamp, answer: value }));
      if (question === questions()[place]) draw();
      return `${before === question.label ? "Kept" : "Saved"} ${question.id} as ${question.label}`;
    }, question);
  }

  function undo() {
    inTurn(async () => {
      const undone = await ask("steps", { action: "undo" });
      const question = questions().find(({ id }) => id === undone.id);
      if (question) open(shown, Object.assign(question, undone, { done: undone.label !== null && !undone.verdict }).id);
      else await load(shown, undone.id);
      return `Undid the last step on ${undone.id}`;
    });
  }

  function move(step) {
    place = Math.max(0, Math.min(questions().length, place + step));
    draw();
  }

  function draw() {
    const question = questions()[place];
    tabs.replaceChildren(
      ...Object.entries(QUEUES).map(([name, [title]]) =>
        keyed(null, `${title}: ${waiting(suite.queues[name]).toLocaleString("en")}`, () => open(name), { ariaPressed: `${name === shown}` }),
      ),
    );
    note.textContent = `${QUEUES[shown][1]} Each label is saved at once, in ${suite.suite}.`;
    card.replaceChildren(...(question ? asked(question) : [el("p", {}, ending())]));
    answers.replaceChildren(...(question ? controls(question) : anyWaiting() ? [keyed("Enter", "Go on", confirm)] : []));
    (answers.querySelector("input") ?? card).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function asked({ id, fields, label, verdict, reason }) {
    const known = [["label", label], ["judge", verdict], ["reason", reason]].filter(([, text]) => text);
    const where = el("small", {}, `${place + 1} of ${suite.queues[shown].waiting.toLocaleString("en")} · ${id}`);
    return [where, namedTexts(fields), ...(known.length ? [namedTexts(known, "dispute")] : [])];
  }

  function ending() {
    const left = waiting(suite.queues[shown]);
    if (left) return `That is the end of this batch, with ${left.toLocaleString("en")} still waiting.`;
    return "Nothing is waiting here. If you changed a label, the receipt is stale until you run voirdire calibrate again.";
  }

  function controls({ label }) {
    const inputs = suite.dimensions.map((name) => el("input", { name, placeholder: "7-9", autocomplete: "off" }));
    const choices = suite.choices.map((choice, at) =>
      keyed(ANSWER_KEYS[at] ?? null, choice, () => answer(choice), { ariaPressed: `${choice === label}` }),
    );
    const enter = inputs.length ? (label ? "Save, or keep if empty" : "Save") : label && "The label is right";
    const fields = inputs.map((input) => el("label", {}, input.name, input));
    return [...choices, ...fields, ...(enter ? [keyed("Enter", enter, confirm)] : [])];
  }

  // The next batch waits to be asked for, so that one key too many can't label an item unseen.
  function confirm() {
    if (place === questions().length) return inTurn(() => load(waiting(suite.queues[shown]) ? shown : null).then(() => ""));
    const typed = [...answers.querySelectorAll("input")].filter((input) => input.value.trim());
    answer(typed.length ? Object.fromEntries(typed.map((input) => [input.name, input.value])) : null);
  }

  document.addEventListener("keydown", (event) => {
    // A held key would label items unseen.
    if (!suite || hasModifier(event) || (event.repeat && !"jk".includes(event.key))) return;
    const choice = suite.choices[ANSWER_KEYS.indexOf(event.key)];
    const actions = { j: () => move(1), k: () => move(-1), u: undo };
    if (!isTyping(event)) Object.assign(actions, { ArrowRight: actions.j, ArrowLeft: actions.k });
    if (!event.target.matches("button, a")) actions.Enter = confirm;
    const action = choice === undefined ? actions[event.key] : () => answer(choice);
    if (!action) return;
    event.preventDefault();
    action();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  const bar = el("div", { className: "controls" }, problem, answers, el("div", { className: "moves" }, moves, status));
  load()
    .then(() => {
      root.replaceChildren(tabs, note, card, bar);
      draw();
    })
    .catch((error) => {
      root.replaceChildren(problem);
      complain(error.message);
    });
})();
