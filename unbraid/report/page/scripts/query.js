// What is typed into the search box: words, "phrases" and filters, as core/search/query.py has them.

const MOST_WORDS = 60;
const QUOTATION_MARKS = /[“”„«»「」＂]/g;
const PHRASE_OR_FILTER =
  /"([^"]+)"|(?<!\S)(in|from|is|since|before):(?: (?=[#@]))?("[^"]+"|[^\s"]+)/gi;

const comparable = (text) => fold(text).replace(/["“”„«»]/g, "").trim();

/** `lookups` has each word's terms, and `problem` says why a query cannot be run. */
function parseQuery(typed) {
  const phrases = [];
  const filters = { in: [], from: [], is: [], since: [], before: [] };
  const take = (_, phrase, name, value) => {
    if (phrase) phrases.push(phrase);
    else filters[name.toLowerCase()].push(value.replaceAll('"', ""));
    return phrase ? ` ${phrase} ` : " ";
  };
  const text = typed.replace(QUOTATION_MARKS, '"').replace(PHRASE_OR_FILTER, take);
  const words = wordsOf(text).slice(0, MOST_WORDS);
  const isUnfinished = (word) => word === words.at(-1) && fold(text).endsWith(word);
  const lookups = words.map((word) => termsFor(word, { mayBeUnfinished: isUnfinished(word) }));
  // The index leaves out the commonest words, so they are looked for as they were typed.
  if (!words.length && !phrases.length) phrases.push(text.replace(/(?<=\w)[?!.\s]+$/, ""));
  const query = {
    text: comparable(text),
    words,
    lookups,
    isSought: wordTest(new Set(lookups.flat().map(([term]) => term))),
    phrases: phrases.map(comparable).filter(Boolean),
    channels: filters.in.map(channelCalled),
    authors: filters.from.map((name) => `@${fold(name).replace(/^@/, "")}`),
    statuses: filters.is.flatMap(statusesCalled),
    since: filters.since.length ? secondsOf(filters.since.at(-1)) : -Infinity,
    before: filters.before.length ? secondsOf(filters.before.at(-1)) : Infinity,
  };
  return { ...query, problem: problemWith(query) };
}

function channelCalled(name) {
  const wanted = fold(name.replace(/^#/, ""));
  return workspace.channels.find((channel) => fold(channel.name) === wanted);
}

function statusesCalled(name) {
  return Object.hasOwn(index.statuses, fold(name)) ? index.statuses[fold(name)] : undefined;
}

/** Like every time in the page, it is on the report's wall clock. */
function secondsOf(day) {
  return /^\d{4}-\d\d-\d\d(T[\d:]+)?$/.test(day) ? Date.parse(`${day}Z`) / 1000 : NaN;
}

function problemWith({ channels, statuses, since, before }) {
  if (channels.includes(undefined)) {
    const names = workspace.channels.map((channel) => channel.name);
    return `After in: comes one of these channels: ${names.join(", ")}`;
  }
  if (statuses.includes(undefined)) return "After is: comes solved, answered or open.";
  if (Number.isNaN(since) || Number.isNaN(before)) {
    return "After since: and before: comes a day, such as 2024-03-25.";
  }
  return null;
}
