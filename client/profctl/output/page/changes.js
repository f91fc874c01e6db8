/* The views of a comparison: the table of changes, and the differential flame graph. Every change, noise and verdict
 * is that of `profctl diff`; the page works out none of its own. */
/* global data, make, card, facts, remark, sentence, choice, chosen, legend, searchBox, searchTest, words, caveatList */
/* global address, nameLink, Table, countColumn, functionColumn, Flame, newTree, addStacks */
/* exported changesView, changedFlameView */
"use strict";

const WIDTHS = {b: "Widths of B", a: "Widths of A"}, SUBJECTS = {self: "Self", total: "Total", calls: "Calls"};

function amountText(value, isEstimated) {
    if (data.unit)
        return words.amount(value, data.unit, isEstimated && data.marks_amounts);
    return data.metric === "calls" ? words.count(value) : words.duration(value, isEstimated);
}

function changeOf(row) {
    return row.a === null || row.b === null ? null : row.b - row.a;
}

function changeText(row) {
    const change = changeOf(row);
    if (!change)
        return change === null ? "–" : "none";
    const share = row.a ? ` (${words.signed(change, value => words.share(value, row.a))})` : "";
    return words.signed(change, amountText) + share;
}

function coloured(row, text) {
    return make(`span.${!row.is_significant ? "faint" : changeOf(row) > 0 ? "worse" : "better"}`, null, text);
}

function sideCard(side) {
    return card(`${side.name}: ${side.given}`, make("p.name", null, side.command),
        remark(side.runs.replace(/^run/, "Run")), side.caveats.length > 0 && caveatList(side.caveats));
}

function changeTable(rows, test) {
    const amount = (heading, key) =>
        ({heading, value: row => row[key], show: row => amountText(row[key], row[`${key}_is_estimated`])});
    return new Table([
        functionColumn(row => nameLink(row.name, address.of("flame", {q: row.name}))),
        {heading: "Change", value: changeOf, show: row => coloured(row, changeText(row)), hasBar: true},
        {heading: "Verdict", isText: true, value: row => row.verdict},
        amount("A", "a"), amount("B", "b"),
        {...amount("Noise", "noise"), about: "A change up to this size may be chance"},
        ...data.metric === "calls" ? [] : [countColumn("Calls in A", "calls_a"), countColumn("Calls in B", "calls_b")],
    ], rows, {test, isStart: true});
}

/* At first only what changed is listed, but a search looks through all. */
function changesCard(rows) {
    const changed = rows.filter(row => row.is_notable), none = make("div");
    const lists = {changed: `Changed (${words.count(changed.length)})`, all: `All (${words.count(rows.length)})`};
    const showsAll = () => searchTest() || chosen("list", lists) === "all";
    const test = () => (showsAll() ? searchTest() : row => row.is_notable), table = changeTable(rows, test());
    const filter = () => {
        table.filter(test());
        table.element.hidden = !showsAll() && !changed.length;
        none.replaceChildren(table.element.hidden ? remark("No function changed by more than the noise.") : "");
    };
    filter();
    return card(null, make("div.toolbar", null, choice("list", lists), searchBox(filter)), table.element, none,
        data.left_out_changes > 0 && remark(`${words.count(data.left_out_changes)} smaller ones are left out.`));
}

function changesView() {
    const whole = data.changes.find(row => row.is_whole_run);
    const rows = data.changes.filter(row => row !== whole && (row.a !== 0 || row.b !== 0 || row.is_notable));
    return [
        card(make("span.headline", null, sentence(data.headline)),
            facts([["The whole run in A", amountText(whole.a, whole.a_is_estimated)],
                ["In B", amountText(whole.b, whole.b_is_estimated)], ["Change", coloured(whole, changeText(whole))],
                ["Noise", whole.noise && `± ${amountText(whole.noise)}`]]),
            data.notes.map(note => remark(sentence(note)))),
        rows.length > 0 && changesCard(rows),
        make("div.columns", null, data.sides.map(sideCard)),
    ];
}

/* Frames are as wide as on one side. */
function changedTree(widthsOf) {
    const frames = new Map(data.frames.map(frame => [frame.id, {...frame, key: frame.id}]));
    return addStacks(newTree({name: "all"}), data.stacks, row => frames.get(row.function_id), (node, row) => {
        const {a, b} = node.sides || {a: 0, b: 0};
        node.sides = {a: a + row.a, b: b + row.b};
        node.own = node.sides[widthsOf];
        node.change = row.id && data.changes[frames.get(row.function_id).change];
    });
}

function withCallees(node) {
    const sum = side => node.descendants().reduce((all, one) => all + (one.data.sides ? one.data.sides[side] : 0), 0);
    return {a: sum("a"), b: sum("b")};
}

function describeChange(node) {
    const change = node.parent ? node.data.change : data.changes.find(row => row.is_whole_run);
    const subject = !node.parent ? "The whole run" : `${SUBJECTS[data.metric]} in all its stacks`;
    const fromTo = ({a, b}) => `${amountText(a)} → ${amountText(b)}`;
    return [change && `${subject}: ${fromTo(change)}, ${changeOf(change) ? `${changeText(change)}, ` : ""}` +
        change.verdict, node.parent && `This stack with callees: ${fromTo(withCallees(node))}`].filter(Boolean);
}

/* A frame has its function's colour only if that stack went the same way. */
function paintChange(node) {
    const change = node.data.change;
    const wentAlike = ({a, b}) => (b - a) * changeOf(change) > 0;
    if (!change || !change.is_significant || !wentAlike(data.metric === "total" ? withCallees(node) : node.data.sides))
        return ["plain", ""];
    const strength = Math.min(45 + 150 * Math.abs(changeOf(change)) / Math.max(change.a, change.b), 100);
    return [changeOf(change) > 0 ? "rose" : "fell", `--strength: ${strength}%`];
}

function changedFlameView() {
    if (!data.stacks.length)
        return [card("Flame graph", remark("What is compared here is not known by stack."))];
    const widthsOf = chosen("widths", WIDTHS), side = widthsOf.toUpperCase();
    const flame = new Flame(changedTree(widthsOf), {
        noun: `width in ${side}`,
        zoomKey: "zoom",
        paint: paintChange,
        describe: describeChange,
        describeMatches: ({own, whole}) => `: self ${amountText(own)} (${words.share(own, whole)} of ${side})`,
    });
    return [card(null,
        make("div.toolbar", null, choice("widths", WIDTHS), flame.tools,
            legend({lock: "more in B", sleeping: "less in B", plain: "within the noise"})),
        flame.element,
        remark("A frame's colour is its function's change in the table. A function that is gone shows only in the " +
            "widths of A, and a new one only in those of B."),
        data.pruning && make("p.warning", null, data.pruning))];
}
