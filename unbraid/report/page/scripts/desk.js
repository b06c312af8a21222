// The help desk's dialog, whose contents come with the page.

function connectDesk() {
  const desk = byId("desk");
  byId("open-desk").addEventListener("click", () => desk.showModal());
  // Its keys, such as Escape, are not for the page behind it.
  desk.addEventListener("keydown", (event) => event.stopPropagation());
  desk.addEventListener("click", ({ target }) => {
    const question = target.closest(".queued");
    if (!question) return;
    desk.close();
    openConversation(chat.messages[question.dataset.position]);
  });
}
