// What is printed: the whole digest or queue, as the filter leaves it, and the open conversation.
// The lists hold only the rows in view, so the paper's rows are built when they are needed.

function fillPaper() {
  const filter = shown.isFiltered && html("p", "", "Only the items that match: ", filterSummary());
  const digest = shown.layout === "desk" ? shown.desk.map(queueRow) : shown.digest.map(digestRow);
  const conversation = shown.open ? shown.untangled.map(untangledRow) : [];
  const nothing = !digest.length && html("p", "", emptyNotice("digest"));
  byId("paper").replaceChildren(html("div", "", filter, nothing, digest, conversation));
}

function emptyPaper() {
  byId("paper").replaceChildren();
}
