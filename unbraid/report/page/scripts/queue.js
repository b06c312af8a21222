// The help desk's queue: every open question, by whose move it is and how long it has waited.

function queueEntries(chat, isNewestFirst) {
  const questions = openQuestionsOf(chat);
  questions.sort((one, other) => other.waited.seconds - one.waited.seconds);
  if (isNewestFirst) questions.reverse();
  return Object.entries(workspace.queueHeadings).flatMap(([side, heading]) => {
    const theirs = questions.filter((item) => item.waitingOn === side);
    return withHeading(heading, theirs);
  });
}

function queueRow(entry) {
  if (entry.type === "group") return groupRow(entry);
  const { message, title, waited, remark } = entry;
  const wait = html("div", "wait", waited.words);
  const tag = remark && html("span", classes("status", entry.doubtful && "doubtful"), remark);
  const body = html("div", "body", wait, prose("title", title, []), byline(message, tag));
  const isChosen = shown.open && shown.message.item === entry;
  const look = classes("item queued", message.conversation.colour, isChosen && "chosen");
  return html("div", look, body);
}

function renderQueueControls() {
  const open = openQuestionsOf(shown.chat).length;
  byId("desk-name").textContent = counted(open, "open question");
  byId("queue-order").textContent = state.has("queue") ? "Longest first" : "Newest first";
  byId("queue-order").hidden = open < 2;
  byId("counted-to").hidden = !open;
  if (!open) return;
  const zone = workspace.dated ? ` (${workspace.zone})` : "";
  const present = `${dayAndClockOf(workspace.lastTime)}${zone}`;
  byId("counted-to").textContent = `Counted to the last message, ${present}.`;
}
