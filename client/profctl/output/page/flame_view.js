/* The view of a run's flame graph. */
/* global data, functionsById, make, card, remark, choice, chosen, legend, words, Flame, newTree, addStacks */
/* global invertStacks, chosenMeasure, measureChoice, measureNote */
/* exported flameView */
"use strict";

const DIRECTIONS = {down: "Callers first", up: "Inverted"};
const CODE_KINDS = {program: "the program", library: "libraries", kernel: "the kernel", region: "regions"};

function codeKindOf({module}) {
    const special = new Map([["[kernel]", "kernel"], ["[region]", "region"]]).get(module);
    return special || (module === data.run[0].module ? "program" : "library");
}

/* Functions of one kind differ a little in hue, so that neighbours can be told apart. */
function paintByKind(node) {
    const entry = node.data.entry;
    if (!entry)
        return ["plain", ""];
    const spread = [...entry.name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 997, 0) % 24;
    return [codeKindOf(entry), `--spread: ${spread}`];
}

function measuredTree(measure) {
    const labelOf = row => {
        const entry = functionsById.get(row.function_id);
        return entry ? {key: entry.id, name: entry.name, module: entry.module, entry}
            : {key: "cut", name: "[truncated]"};
    };
    return addStacks(newTree({name: "all"}), measure.stacks, labelOf, (node, row) => Object.assign(node,
        {own: measure.value(row, "self") || 0, calls: row.calls, isEstimated: measure.isEstimated(row, "self"),
            isTotalEstimated: measure.isTime ? measure.isEstimated(row, "total") : undefined}));
}

function lookOf(measure, isInverted) {
    const amount = (value, whole, isEstimated) =>
        `${measure.format(value, isEstimated)} (${words.share(value, whole)})`;
    const isTotalEstimated = node => (node.data.isTotalEstimated === undefined
        ? node.descendants().some(one => one.data.isEstimated) : node.data.isTotalEstimated);
    const total = (node, root) => amount(node.value, root.value, isTotalEstimated(node));
    return {
        noun: measure.noun,
        zoomKey: isInverted ? "inverted_zoom" : "zoom",
        isInverted,
        opensFunctions: true,
        paint: paintByKind,
        describe: (node, root) => (!node.parent ? [`${measure.label}: ${total(node, root)}`]
            : isInverted ? [node.depth === 1 ? `Self ${total(node, root)}`
                : `${total(node, root)} of the self ${measure.noun} above came through this caller`]
                : [`Total ${total(node, root)}`, `Self ${amount(node.data.own, root.value, node.data.isEstimated)}`,
                    ...node.data.calls && measure.key !== "calls" ? [words.counted(node.data.calls, "call")] : []]),
        describeMatches: found => `: self ${amount(found.own, found.whole, found.isEstimated)}, ` +
            `with callees ${amount(found.total, found.whole, found.isEstimated)}` +
            (measure.pruning ? ", not counting the smaller stacks" : ""),
    };
}

function flameView() {
    const measure = chosenMeasure(), isInverted = chosen("direction", DIRECTIONS) === "up";
    const tree = measuredTree(measure), measureBar = make("div.toolbar", null, measureChoice());
    if (!tree.byKey.size)
        return [card("Flame graph", measureBar, remark(`This run has no stacks with ${measure.noun}.`))];
    const flame = new Flame(isInverted ? invertStacks(tree) : tree, lookOf(measure, isInverted));
    const kinds = new Set(measure.functions.map(codeKindOf));
    return [card(null,
        make("div.toolbar", null, measureChoice(), choice("direction", DIRECTIONS)),
        make("div.toolbar", null, flame.tools,
            kinds.size > 1 && legend(Object.fromEntries(Object.entries(CODE_KINDS).filter(([key]) => kinds.has(key))))),
        flame.element,
        measureNote(`A frame is as wide as its ${measure.noun}, and its ${isInverted ? "callers" : "callees"} are ` +
            "beneath it. Click one to zoom in.",
        measure.isTime && data.run[0].overhead_ns > 0 && "[hooks] is profd's time in counting and timing calls."),
        measure.pruning && make("p.warning", null, measure.pruning))];
}
