// Compares replies with exported cases, with no Python: node compare.js cases.jsonl answers.jsonl
const read = (path) =>
  require("node:fs").readFileSync(path, "utf8").split("\n").filter((line) => line.trim()).map(JSON.parse);
const [cases, answers] = process.argv.slice(2).map(read);
const replies = new Map(answers.map((reply) => [reply.id, reply]));
const terms = (fit) => [fit.intercept ?? 0, ...fit.coef];
const flat = (value) => [value].flat(Infinity);
const distance = (a, b) => (typeof a === "number" ? Math.abs(a - b) : Infinity);

// Yields [place, error, bound] for each number of the reply that the export has a bound for.
function* errors({ expected, bounds, predict }, reply) {
  if (!(reply.coef || reply.predictions || reply.nodes || reply.iterates)) yield ["the empty reply", 1, 0];
  if (reply.coef && expected.coef) {
    const [got, right] = [terms(reply), terms(expected)];
    if (got.length !== right.length) yield ["the length of coef", 1, 0];
    yield ["coef", Math.hypot(...right.map((b, j) => distance(got[j], b))), bounds.coefficients];
    const line = (row) => row.reduce((sum, x, j) => sum + x * got[j + 1], got[0]);
    reply = { ...reply, predictions: reply.predictions ?? predict.map(line) };
  }
  for (const [name, limits] of Object.entries(bounds)) {
    // Alphas belong to one tree, and others are optimal too. The last iterate is `coef`.
    if (reply[name] == null || limits === null || ["alphas", "iterates"].includes(name)) continue;
    if (name.endsWith("intervals") && (reply.level ?? 0.95) !== 0.95) continue;
    const [got, right] = [flat(reply[name]), flat(expected[name])];
    if (got.length !== right.length) yield [`the length of ${name}`, 1, 0];
    for (const [i, bound] of flat(limits).entries()) {
      const allowed = (name === "predictions" && bounds.any_of?.[i]) || [right[i]];
      yield [`${name}[${i}]`, Math.min(...allowed.map((value) => distance(got[i], value))), bound];
    }
  }
}

let [judged, failed] = [0, 0];
for (const request of cases) {
  const reply = replies.get(request.id) ?? { error: "no reply" };
  if (reply.unsupported) continue;
  const checks = reply.error ? [] : [...errors(request, reply)].filter(([, , bound]) => bound != null);
  const miss = checks.find(([, error, bound]) => !(error <= bound));
  const fault = reply.error || (miss && `${miss[0]} is off by ${miss[1]}; the bound is ${miss[2]}`);
  if (fault) console.log(`FAILED: ${request.id}: ${fault}`);
  judged += checks.length > 0;
  failed += Boolean(fault);
}
const passed = judged > 0 && failed === 0;
console.log(`${passed ? "PASSED" : "FAILED"}: ${judged} of ${cases.length} cases judged, ${failed} failed`);
process.exitCode = passed ? 0 : 1;
