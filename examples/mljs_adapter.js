// npm install --prefix examples --no-package-lock
// exactfit check -- node examples/mljs_adapter.js
const { DecisionTreeClassifier, DecisionTreeRegression } = require("ml-cart");
const Regression = require("ml-regression-multivariate-linear");

function flatten(node, nodes) {
  const own = {};
  nodes.push(own);
  if (!node.left) {
    const value = node.distribution;
    own.value = typeof value === "number" ? value : value.maxRowIndex(0)[1];
    return nodes;
  }
  Object.assign(own, { feature: node.splitColumn, threshold: node.splitValue, left: nodes.length });
  own.right = flatten(node.left, nodes).length;
  return flatten(node.right, nodes);
}

function answer({ model, X, y, weights, params, predict }) {
  if (weights) return { unsupported: "no weights" };
  if (model === "linear") {
    const fit = new Regression(X, y.map((v) => [v]), { ...params, statistics: false });
    const b = fit.weights.flat();
    const intercept = params.intercept ? b.pop() : 0;
    return { coef: b, intercept, predictions: fit.predict(predict).flat() };
  }
  const Tree = { regression_tree: DecisionTreeRegression, classification_tree: DecisionTreeClassifier }[model];
  if (!Tree || ["entropy", "twoing"].includes(params.criterion) || params.min_samples_leaf > 1)
    return { unsupported: "not in ml-cart" };
  const maxDepth = params.max_depth ?? Infinity;
  const tree = new Tree({ maxDepth, minNumSamples: params.min_samples_split - 1, gainThreshold: 0 });
  tree.train(X, y);
  return { nodes: flatten(tree.root, []), predictions: tree.predict(predict) };
}

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = answer(request);
  } catch (error) {
    reply = { error: error.message };
  }
  console.log(JSON.stringify({ id: request.id, ...reply }));
});
