/* The views of a comparison: the table of changes, and the differential flame graph. */
/* global data, make, card, facts, remark, choice, searchBox, words, caveatList */
/* global Table, countColumn, Flame, MEASURES, newTree, addStacks */
/* exported changesView, changedFlameView */
"use strict";

function amountText(value, isEstimated) {
    if (data.unit)
        return words.amount(value, data.unit, isEstimated && data.marks_amounts);
    return data.metric === "calls" ? words.count(value) : words.duration(value, isEstimated);
}

function changeOf(row) {
    return row.a === null || row.b === null ? null : row.b - row.a;
}

function changeText(row) {
    if (changeOf(row) === null)
        return "–";
    const share = row.a ? ` (${words.signed(changeOf(row), value => words.share(value, row.a))})` : "";
    const kind = !row.is_significant ? "faint" : changeOf(row) > 0 ? "worse" : "better";
    return make(`span.${kind}`, null, words.signed(changeOf(row), amountText) + share);
}

function sideCard(side) {
    return card(`${side.name}: ${side.given}`, make("p.name", null, side.command),
        remark(side.window || `${side.runs.length === 1 ? "Run" : "The mean of runs"} ${side.runs.join(", ")}`),
        side.caveats.length > 0 && caveatList(side.caveats));
}

function changesView() {
    const whole = data.changes.find(row => row.is_whole_run), rows = data.changes.filter(row => row !== whole);
    const amount = (heading, key) =>
        ({heading, value: row => row[key], show: row => amountText(row[key], row[key] && row[`${key}_is_estimated`])});
    const table = new Table([
        {heading: "Change", value: changeOf, show: changeText, hasBar: true},
        amount("A", "a"), amount("B", "b"), amount("Noise", "noise"),
        countColumn("Calls in A", "calls_a"), countColumn("Calls in B", "calls_b"),
        {heading: "Verdict", kind: "text", value: row => row.verdict},
        {heading: "Function", kind: "wide", value: row => row.name, show: row => make("span.name", null, row.name)},
    ], rows);
    const search = searchBox(test => table.filter(test && (row => test(row.name))));
    return [
        card(null, facts([["A", amountText(whole.a)], ["B", amountText(whole.b)], ["Change", changeText(whole)],
            ["Verdict", whole.verdict]]), remark(data.metric === "calls" ? "Calls, over all functions."
            : data.unit ? `Self ${data.chosen_metric || data.unit}, over all functions.`
                : "Self time over all functions, without hooks and without waits for a core."),
        data.is_per_second && remark("All figures are per second. Only the flame graph includes waiting for work."),
        !data.is_per_second && data.metric !== "calls" && !data.chosen_metric &&
            data.sides.some(side => side.runs.length === 1) &&
            remark("With one run on a side the noise is a guess. Record several under one label to measure it.")),
        make("div.columns", null, data.sides.map(sideCard)),
        card(null, make("div.toolbar", null, search), table.element),
    ];
}

/* Frames are as wide as on one side, and coloured by how their own weight changed. */
function changedTree(widthsOf) {
    const tree = newTree("all"), weigh = MEASURES[data.metric === "calls" ? "calls" : "wall"];
    for (const side of data.sides)
        for (const rows of side.stacks)
            addStacks(tree, rows, row => [row.name, row.name || "[truncated]"], (node, row) => {
                node[side.name === widthsOf ? "own" : "before"] += weigh(row) / side.stacks.length;
            });
    return tree;
}

function changedFlameView() {
    const bare = data.sides.find(side => side.stacks.some(rows => !rows.length));
    if (bare)
        return [card("Flame graph", remark(`${bare.name} has no stacks.`))];
    const significant = new Set(data.changes.filter(row => row.is_significant).map(row => row.name));
    let widthsOf = "B";
    const sides = (shown, other) => (widthsOf === "B" ? {a: other, b: shown} : {a: shown, b: other});
    const flame = new Flame(node => {
        const {a, b} = sides(node.data.own, node.data.before);
        if (a === b || !significant.has(node.data.name))
            return ["plain", ""];
        return [b > a ? "rose" : "fell", `--strength: ${Math.min(35 + 200 * Math.abs(b - a) / Math.max(a, b), 100)}%`];
    }, node => {
        const own = sides(node.data.own, node.data.before);
        let other = 0;
        node.each(beneath => (other += beneath.data.before));
        const all = sides(node.value, other);
        const text = ({a, b}) => `${amountText(a)} → ${amountText(b)} (${words.signed(b - a, amountText)})`;
        return `With callees ${text(all)} · its own ${text(own)}`;
    });
    flame.show(changedTree(widthsOf));
    const toolbar = make("div.toolbar", null,
        choice("Widths", {B: "Widths of B", A: "Widths of A"}, widthsOf,
            key => flame.show(changedTree(widthsOf = key))),
        flame.tools, make("span.key.lock", null, "more in B"), make("span.key.sleeping", null, "less in B"));
    return [card(null, toolbar, flame.element,
        remark("Grey is within the noise. What is gone from B shows only in the widths of A."),
        data.pruning && make("p.warning", null, data.pruning))];
}
