// From a word to the terms of the index. search_index.py has applied the rules, and this looks up.

const NOT_ASCII = /[^\0-\x7f]/;
// Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters.
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200b-\u200f\ufe0f]/g;
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
// Scripts whose words no spaces mark. They are indexed by pairs of characters.
const UNSPACED = String.raw`\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uff66-\uff9f`;
const LETTERS = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}_])+`;
// A run of such a script, or a word, a version or an identifier with all its parts.
const TOKEN = new RegExp(`([${UNSPACED}]+)|${LETTERS}(?:(?:[.'’]|::)${LETTERS})*(?:\\+\\+|#)?`, "gu");
const TWO_LETTERS = new RegExp(String.raw`^(?:(?![${UNSPACED}])[\p{L}\p{N}]){2}$`, "u");
const GRAMMAR = /^[\u3040-\u309f]+$/;
const CONTRACTION = /['’](?=(?:t|s|m|d|re|ve|ll)$)|^[cdjlmnst]['’]/i;
const VERSION = /(?:^v)?(\d+(?:\.\d+)+)/i;
const IDENTIFIER = /^[a-z0-9]+(?:(?:[_.]|::)[a-z0-9]+)+$|^[a-z](?:\+\+|#)$/i;
const HUMP = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const SHORTEST_STEM = 3;
const MOST_COMPLETIONS = 50;
const COMPLETION = 0.5; // what a word counts for that only begins with what has been typed

const { index } = workspace;
const stopWords = new Set(index.stopWords);

/** Text as it is compared. */
function fold(text) {
  const spaced = text.replace(/\s{2,}|[^\S ]/g, " ");
  if (!NOT_ASCII.test(spaced)) return spaced.toLowerCase();
  return spaced
    .replace(/[‘’ʼ´]/g, "'")
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS, "")
    .normalize("NFC")
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter]);
}

const isIndexed = (term) => Object.hasOwn(index.postings, term);

/** The numbers of the messages that have a term, in order. */
function numbersWith(term) {
  if (!isIndexed(term)) return [];
  let number = 0;
  return index.postings[term].split(" ").map((gap) => (number += Number(gap)));
}

/** The words of a token that say something, folded. An identifier is there whole and in parts. */
function wordsOfToken([written, run]) {
  const token = written.normalize("NFKC").replace(CONTRACTION, "");
  const letters = [...token];
  const pairs = letters.slice(1).map((letter, before) => letters[before] + letter);
  const words = run ? (pairs.length ? pairs : letters) : partsOf(token);
  const saysSomething = (word) => word && !stopWords.has(word.toLowerCase()) && !GRAMMAR.test(word);
  return words.filter(saysSomething).map(fold);
}

function partsOf(token) {
  const rest = token.replace(VERSION, " ").trim();
  const parts = rest.split(/[ ._:'’+#]+/);
  const humps = parts.flatMap((part) => part.split(HUMP));
  return [...parts, ...humps, VERSION.exec(token)?.[1], IDENTIFIER.test(rest) && rest];
}

const wordsOf = (text) => [...new Set([...text.matchAll(TOKEN)].flatMap(wordsOfToken))];

/** The terms for a word or a stem of the chat, each with what it counts for. */
function listedTerms(word) {
  const listed = Object.hasOwn(index.lookups, word) ? Object.entries(index.lookups[word]) : [];
  return isIndexed(word) ? [[word, 1], ...listed] : listed;
}

/** The terms to look up for any word. One that is still being typed may be the start of another. */
function termsFor(word, { mayBeUnfinished }) {
  if (isIndexed(word)) return listedTerms(word);
  const atMost = (most) => ([term, strength]) => [term, Math.min(most, strength)];
  const relatives = possibleStems(word).flatMap(listedTerms).map(atMost(index.relative));
  if (relatives.length || !mayBeUnfinished || word.length < 2) return relatives;
  const completions = Object.keys(index.postings).filter((term) => term.startsWith(word));
  return completions.slice(0, MOST_COMPLETIONS).map((term) => [term, COMPLETION]);
}

function possibleStems(word) {
  const stems = [word];
  for (const [ending, replacement] of index.endings) {
    const kept = word.length - ending.length;
    const applies = kept >= SHORTEST_STEM && word.endsWith(ending);
    if (applies) stems.push(word.slice(0, kept) + replacement);
  }
  return stems;
}

/** A test of whether a word of the chat is found under one of some terms. */
function wordTest(terms) {
  const answers = new Map();
  // Some other language's stemmer would give it the term, unless a message has both.
  const isUnder = (word, term) => {
    const numbers = new Set(numbersWith(word));
    return !numbers.size || numbersWith(term).some((number) => numbers.has(number));
  };
  return (word) => {
    if (!answers.has(word)) {
      answers.set(word, listedTerms(word).some(([term]) => terms.has(term) && isUnder(word, term)));
    }
    return answers.get(word);
  };
}

/** Where a query's words stand in text as it was written: `[start, stop]` pairs, in order. */
function matchedRanges(text, { isSought, phrases }) {
  const ranges = [];
  const isInPhrase = (token) => phrases.some((phrase) => holds(phrase, fold(token)));
  for (const match of text.matchAll(TOKEN)) {
    const { 0: token, 1: run, index: start } = match;
    if (!run && (wordsOfToken(match).some(isSought) || isInPhrase(token))) {
      ranges.push([start, start + token.length]);
    }
    for (let step = 0; step < (run ?? "").length; step++) {
      const width = [2, 1].find((size) => isSought(fold(run.slice(step, step + size))));
      if (width) addRange(ranges, start + step, start + Math.min(run.length, step + width));
    }
  }
  return ranges;
}

/** Whether a folded text has a part, and not in the middle of a word or a number. */
function holds(text, part) {
  const joins = (pair) => TWO_LETTERS.test(pair);
  for (let start = text.indexOf(part); start >= 0; start = text.indexOf(part, start + 1)) {
    const stop = start + part.length;
    if (!joins(text.charAt(start - 1) + part[0]) && !joins(part.at(-1) + text.charAt(stop))) {
      return true;
    }
  }
  return false;
}

function addRange(ranges, start, stop) {
  const last = ranges.at(-1);
  if (last && last[1] >= start) last[1] = Math.max(last[1], stop);
  else ranges.push([start, stop]);
}
