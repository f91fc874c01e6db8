/* Turns rows of stacks into the trees that a flame graph shows. A tree's node has a key, a name, its `own` weight, and
 * children by key. */
/* exported newTree, addStacks, invertStacks */
"use strict";

/* A key has no full stop, since the address joins keys with those. */
function newTree({key, name, module, entry}) {
    return {key, name, module, entry, own: 0, calls: null, isEstimated: false, byKey: new Map()};
}

function childOf(node, label) {
    if (!node.byKey.has(label.key))
        node.byKey.set(label.key, newTree(label));
    return node.byKey.get(label.key);
}

/* `labelOf(row)` gives a stack's key, name, module and function; `add(node, row)` weighs it. Parents come first. A row
 * with no id stands for its parent's pruned stacks, or for the hooks. */
function addStacks(tree, rows, labelOf, add) {
    const HOOKS_ID = -1, nodes = new Map([[null, tree]]);
    for (const row of rows) {
        const parent = nodes.get(row.parent);
        if (!parent)
            continue;
        const node = childOf(parent, row.id !== null ? labelOf(row)
            : row.function_id === HOOKS_ID ? {key: "hooks", name: "[hooks]"} : {key: "rest", name: "[smaller stacks]"});
        if (row.id !== null)
            nodes.set(row.id, node);
        add(node, row);
    }
    return tree;
}

/* Each stack from its innermost function outwards. What is too light to see is not followed to its callers. */
function invertStacks(tree) {
    const MOST_STEPS = 1e6, inverted = newTree(tree), all = [];
    for (const waiting = [{node: tree, caller: null}]; waiting.length;) {
        const step = waiting.pop();
        if (step.node.own > 0)
            all.push(step);
        step.node.byKey.forEach(node => waiting.push({node, caller: step}));
    }
    all.sort((one, other) => other.node.own - one.node.own);
    let steps = 0;
    for (const innermost of all) {
        let node = inverted;
        for (let step = innermost; step.caller && (node === inverted || steps++ < MOST_STEPS); step = step.caller) {
            node = childOf(node, step.node);
            node.isEstimated = node.isEstimated || innermost.node.isEstimated;
        }
        node.own += innermost.node.own;
    }
    return inverted;
}
