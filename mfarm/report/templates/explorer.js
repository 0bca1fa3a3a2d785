// The list of flips and the view of one case. Text only ever enters the page as text nodes.
const byId = (id) => document.getElementById(id);
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e]/g;
const spelt = (code) => (code > "\xff" ? "\\u" : "\\x") + code.charCodeAt(0).toString(16).padStart(2, "0");
const visible = (_, value) => typeof value === "string" ? value.replace(CONTROL, spelt) : value;
const data = JSON.parse(byId("explorer-data").textContent, visible);
const PAGE = 10, GROUPS = data.groups.length, TIERS = data.tiers.length;
const groupOf = (cell) => cell % GROUPS;
const tierOf = (cell) => Math.floor(cell / GROUPS) % TIERS;
const caseOf = (cell) => Math.floor(cell / GROUPS / TIERS);
const answerOf = (cell) => data.words[data.answers[cell]];
const wayOf = new Map(data.flips.map((cell, at) => [cell, data.ways[at]]));
const filters = { "flip-group": groupOf, "flip-tier": tierOf, "flip-way": (cell) => wayOf.get(cell) };
let page = 0, openCase = 0;

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

const marked = (words) => words.map(([piece, changed]) => changed ? make("mark", piece) : piece);

function listFlips() {
  const chosen = Object.entries(filters).map(([id, of]) => [byId(id).value, of]).filter(([value]) => value);
  const flips = data.flips.filter((cell) => chosen.every(([value, of]) => of(cell) === Number(value)));
  const first = page * PAGE, shown = flips.slice(first, first + PAGE);
  byId("flip-rows").replaceChildren(...shown.map((cell) => {
    const open = make("button", data.cases[caseOf(cell)]);
    open.onclick = () => {
      showCase(caseOf(cell), tierOf(cell), groupOf(cell));
      byId("case-title").focus({ preventScroll: true });
      byId("case-view").scrollIntoView({ block: "nearest" });
    };
    const about = [TIERS > 1 && data.tiers[tierOf(cell)], data.labels[caseOf(cell)] && `label ${data.labels[caseOf(cell)]}`];
    const texts = [data.groups[groupOf(cell)], answerOf(cell), answerOf(cell - groupOf(cell)), data.directions[wayOf.get(cell)]];
    return make("tr", make("td", open, make("small", about.filter(Boolean).join(", "))), ...texts.map((text) => make("td", text)));
  }));
  byId("flip-count").textContent = flips.length ? `${first + 1} to ${first + shown.length} of ${flips.length.toLocaleString("en")}` : "No flip matches.";
  byId("flip-back").disabled = page === 0;
  byId("flip-next").disabled = first + PAGE >= flips.length;
}

function showConversations(text, group) {
  byId("conversations").hidden = !text?.conversations;
  if (!text?.conversations) return;
  byId("conversation-group").value = group;
  byId("conversation-group").onchange = ({ target }) => showConversations(text, Number(target.value));
  byId("conversation-names").replaceChildren(make("th", data.groups[0]), make("th", data.groups[group]));
  const cell = (step) => step ? make("td", make("b", step.speaker), make("pre", ...marked(step.words))) : make("td");
  byId("conversation-rows").replaceChildren(...text.conversations[group].map((at) => make("tr", ...text.rows[at].map(cell))));
}

function showCase(number, tier, chosenGroup) {
  const place = number * TIERS + tier, text = data.texts[place], label = data.labels[number];
  openCase = number;
  byId("case-id").value = data.cases[number];
  byId("case-tier").value = tier;
  byId("case-title").textContent = `Case ${data.cases[number]}${TIERS > 1 ? `, tier ${data.tiers[tier]}` : ""}${label ? `, labelled ${label}` : ""}`;
  byId("case-prompt").textContent = text?.prompt ?? "";
  byId("case-prompt").hidden = !text?.prompt;
  byId("case-no-text").hidden = Boolean(text?.prompt);
  byId("case-rows").replaceChildren(...data.groups.map((name, group) => {
    const cell = place * GROUPS + group, replies = text?.replies?.[group] ?? [];
    const words = marked(text?.words[group] ?? []);
    const answer = make("td", answerOf(cell));
    if (wayOf.has(cell)) answer.append(make("small", `Flip: ${data.directions[wayOf.get(cell)]}`));
    if (replies.length) answer.append(make("details", make("summary", replies.length > 1 ? `${replies.length} replies` : "Reply"), ...replies.map((reply) => make("pre", reply))));
    const row = make("tr", make("td", name, make("small", ...words)), answer);
    row.className = wayOf.has(cell) ? "strong" : "";
    return row;
  }));
  const flipped = data.groups.findIndex((_, group) => wayOf.has(place * GROUPS + group));
  showConversations(text, chosenGroup ?? Math.max(flipped, 1));
}

for (const [id, names] of [["flip-group", data.groups], ["flip-tier", data.tiers], ["flip-way", data.directions]]) {
  const present = new Set(data.flips.map(filters[id]));
  byId(id).append(new Option("All", ""), ...names.flatMap((name, at) => present.has(at) ? [new Option(name, at)] : []));
  byId(id).onchange = () => { page = 0; listFlips(); };
}
for (const [id, other, step] of [["flip-back", "flip-next", -1], ["flip-next", "flip-back", 1]]) {
  byId(id).onclick = () => {
    page += step;
    listFlips();
    if (byId(id).disabled) byId(other).focus(); // a disabled button would lose the keyboard's place
  };
}
byId("case-tier").append(...data.tiers.map((name, at) => new Option(name, at)));
byId("conversation-group").append(...data.groups.map((name, at) => new Option(name, at)).slice(1));
byId("case-tier").onchange = () => showCase(openCase, Number(byId("case-tier").value));
byId("case-id").onchange = ({ target }) => {
  const number = data.cases.indexOf(target.value.trim());
  target.setCustomValidity(number < 0 ? "The page holds only the cases that flipped or moved most." : "");
  if (target.reportValidity()) showCase(number, Number(byId("case-tier").value));
};
byId("flip-list").hidden = !data.flips.length;
byId("case-view").hidden = !data.cases.length;
listFlips();
if (data.cases.length) showCase(caseOf(data.flips[0] ?? 0), tierOf(data.flips[0] ?? 0));
