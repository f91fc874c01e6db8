/* Turns rows of stacks into the trees that a flame graph shows. A tree's node has a name, its `own` weight, and
 * children by key. */
/* exported MEASURES, WAIT_NAMES, newTree, addStacks, invertStacks, PRUNED */
"use strict";

const PRUNED = "[smaller stacks]", HOOKS = "[hooks]", HOOKS_ID = -1;

/* A stack's own weight. Waiting is known only in a sampled run. */
const MEASURES = {
    wall: row => row.self_ns || 0,
    cpu: row => Math.max(row.self_ns - row.wait_ns, 0),
    wait: row => Math.min(row.wait_ns, row.self_ns) || 0,
    blocked: row => row.wait_ns - row.preempted_ns,
    preempted: row => row.preempted_ns || 0,
    calls: row => row.calls || 0,
};

const WAIT_NAMES = {wait: "Waiting", blocked: "Blocked", preempted: "Preempted"};

function newTree(name, entry) {
    return {name, entry, own: 0, before: 0, calls: null, isEstimated: false, byKey: new Map()};
}

function childOf(node, key, name, entry) {
    if (!node.byKey.has(key))
        node.byKey.set(key, newTree(name, entry));
    return node.byKey.get(key);
}

/* `describe(row)` gives a stack's key, name and function; `add(node, row)` weighs it. Parents come first. */
function addStacks(tree, rows, describe, add) {
    const nodes = new Map([[null, tree]]);
    for (const row of rows) {
        const parent = nodes.get(row.parent);
        if (!parent)
            continue;
        const rest = row.function_id === HOOKS_ID ? HOOKS : PRUNED;
        const node = row.id === null ? childOf(parent, rest, rest) : childOf(parent, ...describe(row));
        if (row.id !== null)
            nodes.set(row.id, node);
        add(node, row);
    }
    return tree;
}

/* Each stack from its innermost function outwards. What is too light to see is not followed to its callers. */
function invertStacks(tree) {
    const MOST_STEPS = 1e6, inverted = newTree(tree.name), all = [];
    for (const waiting = [[null, tree, null]]; waiting.length;) {
        const [key, node, caller] = waiting.pop(), step = {key, node, caller};
        if (node.own > 0)
            all.push(step);
        node.byKey.forEach((child, childKey) => waiting.push([childKey, child, step]));
    }
    all.sort((one, other) => other.node.own - one.node.own);
    let steps = 0;
    for (const innermost of all) {
        let node = inverted;
        for (let step = innermost; step.caller && (node === inverted || steps++ < MOST_STEPS); step = step.caller) {
            node = childOf(node, step.key, step.node.name, step.node.entry);
            node.isEstimated = node.isEstimated || innermost.node.isEstimated;
        }
        node.own += innermost.node.own;
    }
    return inverted;
}
