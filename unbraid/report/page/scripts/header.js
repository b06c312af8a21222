// The bar at the top: the period, the choice of channel, the totals and the filter.

function fillPicker() {
  const options = workspace.channels.map((one) => new Option(channelLabel(one), one.name));
  byId("picker").append(new Option("All channels", ""), ...options);
  byId("picker").hidden = options.length < 2;
}

function renderHeader() {
  const { chat, layout } = shown;
  byId("period").textContent = periodOf(chat);
  byId("picker").value = chat === workspace ? "" : chat.name;
  byId("totals").replaceChildren(
    figure(chat.totals.messages, "message"),
    figure(chat.totals.people, "person", "people"),
    figure(chat.totals.conversations, "conversation"),
    figure(openQuestionsOf(chat).length, "open question"),
  );
  byId("open-home").setAttribute("aria-pressed", layout !== "desk");
  byId("open-desk").setAttribute("aria-pressed", layout === "desk");

  // Setting it needlessly would move the caret, and end a composition.
  const typed = state.get("search") ?? "";
  if (byId("search").value !== typed) byId("search").value = typed;
  byId("filter").hidden = !shown.isFiltered;
  byId("found").replaceChildren(filterSummary());
}

function figure(number, one, many = `${one}s`) {
  return html("li", "", html("b", "", formatNumber(number)), ` ${number === 1 ? one : many}`);
}

function periodOf({ firstTime, lastTime }) {
  if (!workspace.dated || typeof lastTime !== "number") return "Untangled by Unbraid";
  const days = new Set([dayOf(firstTime), dayOf(lastTime)]);
  return `${[...days].join(" to ")} (${workspace.zone})`;
}

function filterSummary() {
  const { chat, person, query, digest, byTime } = shown;
  const isOneOfSeveral = chat !== workspace && workspace.channels.length > 1;
  return html(
    "span",
    "",
    query ? counted(digest.length, "hit") : counted(byTime.length, "message"),
    person && [" from ", html("bdi", "", person.name)],
    isOneOfSeveral && [" in ", html("bdi", "", channelLabel(chat))],
    query && [" for ", html("bdi", "", state.get("search").trim())],
  );
}
