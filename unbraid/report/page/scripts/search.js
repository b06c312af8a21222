// Finds the messages that share terms with a query, and ranks the items that hold them, by BM25.

// BM25's k1 and b, and a message's usual number of words.
const SATURATION = 1.2;
const LENGTH_MATTERS = 0.5;
const USUAL_WORDS = 10;
// What each part of a hit's score counts for. `benchmarks.report_search` measures them.
const WEIGHTS = { bestMessage: 8, opening: 4, coverage: 5, answered: 1, exactText: 15 };
// A hit with less than this share of the best one's words is not worth showing.
const LEAST_OF_BEST = 0.4;

const holderOf = (message) => message.item ?? message.settles ?? message;
const foldedText = (message) => (message.folded ??= comparable(message.text));

/** One hit for each item, or message in no item, the best first. Each lists its `matches`. */
function search(query, chat, person) {
  if (query.problem) return [];
  const passes = filterFor(query, chat, person);
  const hits = query.lookups.length ? hitsByWords(query, passes) : hitsByFilter(passes);
  hits.sort((one, other) => other.score - one.score || other.message.time - one.message.time);
  const isOpenEnded = query.lookups.length && !query.authors.length && !person;
  return withoutRepeats(hits, isOpenEnded ? index.mostOfAProgram : Infinity);
}

/** One author's hits that differ only in numbers, as alerts do, are one, unless they are answered. */
function withoutRepeats(hits, mostOfAProgram) {
  const firsts = new Map();
  const ofPrograms = new Map();
  for (const hit of hits) {
    const { author, kind, wording } = hit.item?.message ?? hit.message;
    if (!ofPrograms.has(author)) ofPrograms.set(author, []);
    const own = kind === "bot" && !hit.item?.outcome ? ofPrograms.get(author) : [];
    const key = hit.item?.outcome ? hit : wording;
    const first = firsts.get(key) ?? own[mostOfAProgram - 1];
    if (!first) {
      firsts.set(key, hit);
      own.push(hit);
    } else {
      first.repeats += 1;
      for (const message of hit.matches) first.matches.push(message);
    }
  }
  return [...firsts.values()];
}

function filterFor({ channels, authors, statuses, since, before, phrases }, chat, person) {
  const theirs = new Set(authors.flatMap(numbersWith).map((at) => workspace.everyMessage[at]));
  return (message) =>
    (chat === workspace || message.channel === chat) &&
    (!channels.length || channels.includes(message.channel)) &&
    (!person || message.author === person) &&
    (!authors.length || theirs.has(message)) &&
    (!statuses.length || statuses.includes(holderOf(message).standing)) &&
    message.time >= since &&
    message.time < before &&
    phrases.every((phrase) => holds(foldedText(message), phrase));
}

/** The hit that a message counts for, which is made if there is none yet. */
function hitFor(message, hits) {
  const holder = holderOf(message);
  if (!hits.has(holder)) {
    const item = holder === message ? null : holder;
    hits.set(holder, { type: "hit", item, message, matches: [], repeats: 0, coverage: 0, score: 0 });
  }
  return hits.get(holder);
}

function hitsByFilter(passes) {
  const hits = new Map();
  for (const message of workspace.everyMessage) {
    if (message.kind !== "notice" && passes(message)) hitFor(message, hits).matches.push(message);
  }
  return [...hits.values()];
}

/** For the number of each message that has one of a word's terms, what the best counts for. */
function strengthsOf(terms) {
  const strengths = new Map();
  for (const [term, strength] of terms) {
    for (const number of numbersWith(term)) {
      strengths.set(number, Math.max(strength, strengths.get(number) ?? 0));
    }
  }
  return strengths;
}

function hitsByWords(query, passes) {
  const { everyMessage } = workspace;
  const found = query.lookups.map(strengthsOf);
  const rarities = found.map(({ size }) => Math.log1p(everyMessage.length / (size + 1)));
  const total = rarities.reduce((sum, rarity) => sum + rarity);
  const hits = new Map();
  const shares = new Map(); // for each message's number, its share of the query's rarity
  found.forEach((strengths, word) => {
    const covered = new Map();
    for (const [number, strength] of strengths) {
      if (!passes(everyMessage[number])) continue;
      const share = (strength * rarities[word]) / total;
      const hit = hitFor(everyMessage[number], hits);
      shares.set(number, (shares.get(number) ?? 0) + share);
      covered.set(hit, Math.max(share, covered.get(hit) ?? 0));
    }
    for (const [hit, share] of covered) hit.coverage += share;
  });
  scoreHits(query, shares, hits);
  let mostCovered = 0;
  for (const hit of hits.values()) mostCovered = Math.max(mostCovered, hit.coverage);
  return [...hits.values()].filter((hit) => hit.coverage >= LEAST_OF_BEST * mostCovered);
}

function scoreHits(query, shares, hits) {
  const bestScores = new Map();
  const hasSeveralWords = /[ ._]/.test(query.text);
  for (const [number, share] of shares) {
    const message = workspace.everyMessage[number];
    const hit = hitFor(message, hits);
    const length = 1 - LENGTH_MATTERS + (LENGTH_MATTERS * index.lengths[number]) / USUAL_WORDS;
    const bm25 = (share * (SATURATION + 1)) / (1 + SATURATION * length);
    const isExact = hasSeveralWords && share > 0.5 && holds(foldedText(message), query.text);
    const score = WEIGHTS.bestMessage * bm25 + WEIGHTS.exactText * isExact;
    if (score > (bestScores.get(hit) ?? 0)) {
      bestScores.set(hit, score);
      hit.message = message;
    }
    if (message === (hit.item?.message ?? message)) hit.score += WEIGHTS.opening * bm25;
    hit.matches.push(message);
  }
  for (const [hit, best] of bestScores) {
    const isAnswered = Boolean(hit.item?.outcome);
    hit.score += best + WEIGHTS.coverage * hit.coverage + WEIGHTS.answered * isAnswered;
  }
}

/** The message at which an item or a hit is opened. An answer may lie in another conversation. */
function placeOf({ item, message }) {
  return item && item.message.conversation !== message.conversation ? item.message : message;
}
