// Compares replies with exported cases, with no Python: node compare.js cases.jsonl answers.jsonl
// Python writes NaN and Infinity, which JSON lacks. Outside a string, they are read as infinite.
const parse = (line) =>
  JSON.parse(line.replace(/"(?:[^"\\]|\\.)*"|-?Infinity|NaN/g, (word) => (word[0] === '"' ? word : "1e999")));
const read = (path) =>
  require("node:fs").readFileSync(path, "utf8").split("\n").map((line) => line.trim()).filter(Boolean).map(parse);
const [cases, answers] = process.argv.slice(2).map(read);
const replies = new Map(answers.map((reply) => [reply.id, reply]));
const terms = (fit) => [fit.intercept ?? 0, ...fit.coef];
const flat = (value) => [value].flat(Infinity);
const distance = (a, b) => (typeof a === "number" ? Math.abs(a - b) : Infinity);
const shares = (values) => values.map((v) => v / (values.reduce((a, b) => a + b) || 1));
const apart = (got, right) =>
  got?.coef?.length === right.coef.length
    ? Math.hypot(...terms(right).map((b, j) => distance(terms(got)[j], b)))
    : Infinity;

// Yields [field, place, error, bound] for the numbers of a reply. A bound of null judges nothing.
function* errors({ expected, bounds, predict }, reply) {
  if (!(reply.coef || reply.predictions || reply.nodes || reply.iterates)) yield ["the empty reply", "", 1, 0];
  if (reply.coef && expected.coef) {
    for (const name of ["coef", "intercept"]) yield [name, "", apart(reply, expected), bounds.coefficients];
    const line = (row) => row.reduce((sum, x, j) => sum + x * reply.coef[j], reply.intercept ?? 0);
    reply = { ...reply, predictions: reply.predictions ?? predict.map(line) };
  }
  for (const [name, limits] of Object.entries(bounds)) {
    // Alphas belong to one tree, and others are optimal too.
    if (reply[name] == null || limits === null || name === "alphas") continue;
    if (name.endsWith("intervals") && (reply.level ?? 0.95) !== 0.95) continue;
    const listed = name === "importances" ? (own) => shares(flat(own)) : flat;
    const [got, right] = [listed(reply[name]), listed(expected[name])];
    if (got.length !== right.length) yield [name, "'s length", 1, 0];
    for (const [i, bound] of flat(limits).entries()) {
      const allowed = (name === "predictions" && bounds.any_of?.[i]) || [right[i]];
      const measure = name === "iterates" ? apart : distance;
      yield [name, `[${i}]`, Math.min(...allowed.map((value) => measure(got[i], value))), bound];
    }
  }
}

let [judged, failed] = [0, 0];
const [used, leftOut] = [new Map(), new Map()];
const count = (tally, name) => tally.set(name, (tally.get(name) ?? 0) + 1);
for (const request of cases) {
  const reply = replies.get(request.id) ?? { error: "no reply" };
  if (reply.unsupported) continue;
  const checks = reply.error ? [] : [...errors(request, reply)].filter((check) => check[3] != null);
  const miss = checks.find(([, , error, bound]) => !(error <= bound));
  const fault = reply.error || (miss && `${miss[0]}${miss[1]} is off by ${miss[2]}; the bound is ${miss[3]}`);
  if (fault) console.log(`FAILED: ${request.id}: ${fault}`);
  const names = new Set(checks.map(([name]) => name));
  for (const [name, value] of Object.entries(reply))
    if (value != null && !["id", "level", "error", "unsupported"].includes(name))
      count(names.has(name) ? used : leftOut, name);
  judged += checks.length > 0;
  failed += Boolean(fault);
}
for (const [label, tally] of [["Judged", used], ["Left out, for `exactfit judge`", leftOut]])
  if (tally.size) console.log(`${label}: ${[...tally].map((pair) => pair.join("×")).join(", ")}`);
const passed = judged > 0 && failed === 0;
console.log(`${passed ? "PASSED" : "FAILED"}: ${judged} of ${cases.length} cases judged, ${failed} failed`);
process.exitCode = passed ? 0 : 1;
