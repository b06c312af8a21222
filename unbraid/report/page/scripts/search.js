// Finds and ranks messages, whatever their case, accents, apostrophes or width.

const NOT_ASCII = /[^\0-\x7f]/;
// Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters.
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200f\ufe0f]/g;
const APOSTROPHES = /['`´‘’ʼ]/g;
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
const KATAKANA = /[ァ-ヶ]/g;
const KATAKANA_TO_HIRAGANA = "あ".charCodeAt(0) - "ア".charCodeAt(0);
const QUOTATION_MARKS = /[“”„«»「」＂]/g;
// A letter of a script whose words can be told apart by the spaces between them.
const WORD_LETTER = /[\d\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}]/u;
const LETTER_WITH_MARKS = /[^][\p{M}\uff9e\uff9f]*/gu;

// A term scores by how it matches, and a message adds the last three to its terms' scores.
const SCORES = {
  inWord: 1,
  wordStart: 3,
  word: 5,
  author: 7,
  inOrder: 4,
  quotedByItem: 0.5,
  longPaste: -1,
};
const LONG_PASTE = 1000; // characters; a log holds many words by chance

/** Text as it is compared. */
function fold(text) {
  const folded = text.replace(APOSTROPHES, "").replace(/\s{2,}|[^\S ]/g, " ");
  if (!NOT_ASCII.test(folded)) return folded.toLowerCase();
  const toHiragana = (kana) => String.fromCharCode(kana.charCodeAt(0) + KATAKANA_TO_HIRAGANA);
  return folded
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS, "")
    .replace(APOSTROPHES, "")
    .normalize("NFC")
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter])
    .replace(KATAKANA, toHiragana);
}

/** Fold the messages a few at a time, so that the first search need not wait for them all. */
function prepareSearch(start = 0) {
  const stop = start + 2000;
  for (const message of chat.messages.slice(start, stop)) message.folded ??= fold(message.text);
  if (stop < chat.messages.length) setTimeout(prepareSearch, 0, stop);
}

/** A query's terms: words, "phrases" and @names. A phrase may still lack its closing mark. */
function parseQuery(query) {
  const folded = fold(query.replace(QUOTATION_MARKS, '"'));
  const terms = [];
  for (const [, phrase, word] of folded.matchAll(/"([^"]*)"?|([^\s"]+)/g)) {
    const isName = word !== undefined && word.length > 1 && word.startsWith("@");
    const text = isName ? word.slice(1) : (word ?? phrase.trim());
    if (text) terms.push({ text, isName });
  }
  return terms;
}

/** Each place where a term stands in folded text, with its score. A name must start a word. */
function* occurrences(term, folded) {
  let start = folded.indexOf(term.text);
  while (start >= 0) {
    const stop = start + term.text.length;
    const startsWord = !WORD_LETTER.test(folded.charAt(start - 1));
    const endsWord = !WORD_LETTER.test(folded.charAt(stop));
    if (startsWord) yield { start, stop, score: endsWord ? SCORES.word : SCORES.wordStart };
    else if (!term.isName) yield { start, stop, score: SCORES.inWord };
    start = folded.indexOf(term.text, stop);
  }
}

function bestScore(term, folded) {
  if (!folded.includes(term.text)) return 0;
  let best = 0;
  for (const { score } of occurrences(term, folded)) {
    best = Math.max(best, score);
    if (best === SCORES.word) break;
  }
  return best;
}

/** For each person, how well their name matches a term. */
function authorScores(term) {
  const scores = new Map();
  for (const person of chat.people) {
    person.folded ??= fold(person.name);
    const score = bestScore(term, person.folded);
    scores.set(person, term.isName && score === SCORES.word ? SCORES.author : score);
  }
  return scores;
}

/** The messages that hold every term in their text or their author's name, with their scores. */
function search(messages, terms) {
  const byAuthor = terms.map(authorScores);
  const wholeQuery = terms.map((term) => term.text).join(" ");
  const hits = [];
  for (const message of messages) {
    const folded = (message.folded ??= fold(message.text));
    let score = 0;
    const hasEveryTerm = terms.every((term, index) => {
      const termScore = Math.max(bestScore(term, folded), byAuthor[index].get(message.author));
      score += termScore;
      return termScore > 0;
    });
    if (!hasEveryTerm) continue;
    if (terms.length > 1 && folded.includes(wholeQuery)) score += SCORES.inOrder;
    if (message.settles || message.item?.message === message) score += SCORES.quotedByItem;
    if (folded.length > LONG_PASTE) score += SCORES.longPaste;
    hits.push({ message, score: message.kind === "notice" ? 0 : score });
  }
  return hits;
}

/** The hits' messages, the best first and then the newest. */
function ranked(hits) {
  const sorted = hits.toReversed().sort((one, other) => other.score - one.score);
  return sorted.map((hit) => hit.message);
}

/** Where the terms stand in text as it was written: `[start, stop]` pairs, in order. */
function matchedRanges(text, terms) {
  const whole = fold(text);
  if (!terms.some((term) => whole.includes(term.text))) return [];
  let folded = "";
  let previous = "";
  const sources = []; // for each character of `folded`, its range in `text`
  for (const { 0: letter, index } of text.matchAll(LETTER_WITH_MARKS)) {
    const piece = fold(letter);
    if (piece === " " && previous === " ") continue;
    for (let left = piece.length; left > 0; left--) sources.push([index, index + letter.length]);
    folded += piece;
    previous = piece;
  }
  const found = terms.flatMap((term) => [...occurrences(term, folded)]);
  found.sort((one, other) => one.start - other.start);
  return found.map(({ start, stop }) => [sources[start][0], sources[stop - 1][1]]);
}
