// Ranks series against a query, loading only the files that the query needs. `search.py` writes them.
"use strict";

// biome-ignore lint/correctness/noUnusedVariables: search-page.js shares this scope.
class SearchIndex {
  static STOP_WORDS = new Set(["a", "an", "and", "for", "in", "of", "the", "to", "with"]);
  static MAX_WORDS = 12;
  static MAX_SHARDS_PER_PREFIX = 8;
  static MAX_CORRECTIONS = 6;
  static QUALITY = { exact: 1, singular: 0.8, prefix: 0.7, typo: 0.5 };

  #folder;
  #files = new Map();

  constructor(folder) {
    this.#folder = folder;
  }

  /** Numbers of the matching series, best first, and how many there are for each facet's values. */
  async search({ q, tag, ...facets }) {
    const meta = await this.#load("meta");
    const words = this.#words(q, meta);
    const lookups = words.map((word) => this.#scoreWord(word, meta));
    if (tag) lookups.push(this.#scoreTerm(`#${tag}`, 1, meta, new Map()));
    const scores = await Promise.all(lookups);
    const counts = Object.fromEntries(Object.keys(facets).map((name) => [name, new Map()]));
    const found = [];
    // A query of punctuation alone has no word, and matches nothing.
    const total = q.trim() && !words.length ? 0 : meta.facets.length;
    for (let number = 0; number < total; number++) {
      if (!scores.every((each) => each.has(number))) continue;
      const values = meta.combinations[meta.facets.charCodeAt(number) - 48];
      const misses = Object.keys(facets).filter((name) => facets[name] && facets[name] !== values[name]);
      for (const [name, count] of Object.entries(counts)) {
        if (misses.every((miss) => miss === name)) count.set(values[name], (count.get(values[name]) ?? 0) + 1);
      }
      if (misses.length) continue;
      const score = scores.reduce((sum, each) => sum + each.get(number), 0);
      found.push([number, values.status === "active" ? score : score / 2]);
    }
    return { numbers: found.sort((a, b) => b[1] - a[1]).map(([number]) => number), counts };
  }

  /** The HTML of these series' cards. */
  async cards(numbers) {
    const { cardsPerShard: size } = await this.#load("meta");
    return Promise.all(numbers.map(async (n) => (await this.#load(`cards/${Math.floor(n / size)}`))[n % size]));
  }

  #load(name) {
    if (!this.#files.has(name)) {
      const loading = fetch(`${this.#folder}${name}.json`).then((response) => {
        if (!response.ok) throw new Error(`${name}: ${response.status}`);
        return response.json();
      });
      loading.catch(() => this.#files.delete(name));
      this.#files.set(name, loading);
    }
    return this.#files.get(name);
  }

  /** Split as `split_terms` does, except that a run's last character is left to its last pair. */
  #words(query, meta) {
    // A pasted coordinate names its series.
    const plain = query
      .replace(/@\d+\.\d+\S*/g, "")
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .normalize("NFC")
      .toLowerCase();
    const unspaced = new RegExp(`(${meta.unspaced}+)`, "u");
    const pairs = (run) => (run.length > 1 ? run.slice(1).map((second, at) => run[at] + second) : run);
    const words = (plain.match(/[\p{L}\p{N}]+/gu) ?? [])
      .flatMap((word) => word.split(unspaced).flatMap((run, position) => (position % 2 ? pairs([...run]) : run)))
      .filter(Boolean)
      .map((word) => [...word].slice(0, meta.maxTermLength).join(""));
    const telling = words.filter((word) => !SearchIndex.STOP_WORDS.has(word));
    return [...new Set(telling.length ? telling : words)].slice(0, SearchIndex.MAX_WORDS);
  }

  /** Each matching series' score for one word. A rare word counts for more. */
  async #scoreWord(word, meta) {
    const { exact, singular, prefix, typo } = SearchIndex.QUALITY;
    const scores = new Map();
    const first = shardOf(word, meta);
    const last = Math.min(shardOf(`${word}\uffff`, meta), first + SearchIndex.MAX_SHARDS_PER_PREFIX - 1);
    const shards = meta.firstTerms.slice(first, last + 1).map((_, step) => this.#load(`terms/${first + step}`));
    for (const [term, ...groups] of (await Promise.all(shards)).flat()) {
      if (term.startsWith(word)) addScores(scores, groups, term === word ? exact : prefix);
    }
    if (/^[a-z]{3,}s$/.test(word))
      await this.#scoreTerm(word.replace(/ies$/, "y").replace(/s$/, ""), singular, meta, scores);
    if (!scores.size && word.length >= 4) {
      const corrections = await this.#corrections([...word], meta);
      await Promise.all(corrections.map((term) => this.#scoreTerm(term, typo, meta, scores)));
    }
    const rarity = Math.log(2 + meta.facets.length / scores.size);
    return new Map([...scores].map(([number, score]) => [number, score * rarity]));
  }

  async #scoreTerm(wanted, quality, meta, scores) {
    const shard = meta.firstTerms.length ? await this.#load(`terms/${shardOf(wanted, meta)}`) : [];
    addScores(scores, shard.find(([term]) => term === wanted)?.slice(1) ?? [], quality);
    return scores;
  }

  async #corrections(letters, meta) {
    const bucket = (end, letter) => `${end}-${letter.codePointAt(0) % meta.letterBuckets}`;
    const names = [bucket("first", letters[0]), bucket("last", letters.at(-1))];
    const lists = names.filter((name) => meta.wordBuckets.includes(name)).map((name) => this.#load(`words/${name}`));
    const close = (await Promise.all(lists)).flat().filter((term) => isOneEditApart(letters, [...term]));
    return [...new Set(close)].slice(0, SearchIndex.MAX_CORRECTIONS);
  }
}

function shardOf(term, meta) {
  return Math.max(
    meta.firstTerms.findLastIndex((first) => first <= term),
    0,
  );
}

function addScores(scores, groups, quality) {
  for (const [weight, ...gaps] of groups) {
    let number = 0;
    for (const gap of gaps) {
      number += gap;
      scores.set(number, Math.max(scores.get(number) ?? 0, weight * quality));
    }
  }
}

/** One letter added, dropped or changed, or two neighbours swapped. */
function isOneEditApart(a, b) {
  if (Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const sameAfter = (skipA, skipB) => a.slice(at + skipA).join("") === b.slice(at + skipB).join("");
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && sameAfter(2, 2);
  return isSwap || sameAfter(1, 1) || sameAfter(1, 0) || sameAfter(0, 1);
}
