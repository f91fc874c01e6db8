/* The view of the slow calls: their list, and the inside of one. */
/* global data, functionsById, address, make, card, facts, remark, words, nameLink, functionLink */
/* global Table, durationColumn, countColumn, shareColumn, Timeline */
/* exported callsView, callTable, callAddress, describeWait, heldLocks */
"use strict";

/* From one call to another, the list keeps its order and length. */
function callAddress(call) {
    return address.of(`timeline/${call.id}`, {sort: address.get("sort"), rows: address.get("rows")});
}

function heldLocks(call) {
    return data.held_locks.filter(held => held.call_id === call.id);
}

function callTable(calls, {current, isStart} = {}) {
    const holding = call => heldLocks(call).map(held => [" ", make("span.aside", null, `held ${held.lock}`)]);
    return new Table([
        {heading: "Call", isText: true, value: call => call.function, show: call =>
            [nameLink(call.function, callAddress(call)), holding(call)]},
        durationColumn("Duration", "duration_ns", "estimated", true),
        {...durationColumn("Typical", "typical_ns"), about: "The median of the function's calls"},
        {heading: "Mostly", isText: true, value: call => call.state && words.state(call.state),
            show: call => make(`span.key.${call.state || ""}`, null, words.state(call.state))},
        durationColumn("Start", "start_ns"),
        {heading: "Thread", value: call => call.tid},
        {heading: "Tags", isText: true, value: call => call.tags && tagsOf(call).map(tag => tag.join("=")).join(" "),
            show: call => tagsOf(call).map(tag => tag.join("=")).join(" ").slice(0, 60)},
    ], calls.map(call => ({...call, kind: call === current ? "current" : ""})), {pageRows: 15, isStart});
}

function tagsOf(call) {
    return Object.entries(JSON.parse(call.tags || "{}")).map(([name, value]) => [name, String(value)]);
}

function describeWait(wait) {
    if (!wait.lock)
        return words.state(wait.state);
    const who = wait.lock_kind === "condition" ? "the thread that signalled" : "its holder";
    const where = wait.holder_function ? ` in ${wait.holder_function}` : "";
    const meanwhile = wait.holder_state ? `; ${who} was ${words.state(wait.holder_state)}${where}` : "";
    return `waiting for ${wait.lock}${meanwhile}`;
}

function insideTable(call) {
    const depths = new Map([[null, -1]]), waits = data.call_waits.filter(wait => wait.call_id === call.id);
    const rows = data.call_parts.filter(part => part.call_id === call.id).flatMap(part => {
        const depth = depths.get(part.parent_part) + 1;
        depths.set(part.part, depth);
        return [{...part, depth}, ...waits.filter(wait => wait.part === part.part).map(wait =>
            ({total_ns: wait.wait_ns, depth: depth + 1, kind: "waiting", wait}))];
    });
    const name = row => (row.wait ? make(`span.key.${row.wait.state}`, null, describeWait(row.wait))
        : functionLink(functionsById.get(row.function_id), "[truncated]"));
    return new Table([
        {heading: "What ran inside it", value: () => null,
            show: row => make("div.indented", {style: `--depth: ${row.depth}`}, name(row))},
        durationColumn("Total", "total_ns", "estimated"),
        shareColumn(row => row.total_ns, call.duration_ns),
        durationColumn("Self", "self_ns", "estimated"),
        countColumn("Calls", "calls"),
    ], rows, {name: "inside_", isFixed: true, isStart: true});
}

function describeHolding(held) {
    return make("p.finding.lock", null, "Its thread held ", make("code", null, held.lock), " during this call, and " +
        `kept ${words.counted(held.threads, "other thread")} waiting for at least ${words.duration(held.wait_ns)}.`);
}

function callCard(call) {
    const element = card(["Call of ", make("code", null, call.function)],
        facts([["Duration", words.duration(call.duration_ns, call.estimated)],
            ["Typical", words.duration(call.typical_ns)], ["Mostly", call.state && words.state(call.state)],
            ["Start", words.duration(call.start_ns)], ["Thread", String(call.tid)], ["Call", String(call.id)],
            ...tagsOf(call)]),
        heldLocks(call).map(describeHolding),
        make("p.faint", null, "Stack: ", make("span.name", null, call.stack)), insideTable(call).element,
        Boolean(call.abridged) && remark("Some small callees are left in their callers' self time."));
    element.id = "call";
    return element;
}

function whyNoCalls(run) {
    if (run.imported_from)
        return "An imported run has only totals.";
    if (run.id < 0 && !data.is_window)
        return "A sum has only totals. The report of one run has its slow calls.";
    if (!run.is_timed)
        return "Calls were counted but not timed. To time them, record without --count-only.";
    if (data.calls.length || data.lock_waits.length)
        return null;
    return data.buckets.length ? "No call was much slower than is typical of its function, unless by being idle."
        : "This run was only sampled, so it has no timed calls. To get them, use 'profctl record --trace'.";
}

function callsView(id) {
    const reason = whyNoCalls(data.run[0]), current = data.calls.find(call => call.id === Number(id));
    if (reason)
        return [card("Slow calls", remark(reason))];
    const timeline = card("Timeline", new Timeline(current).element);
    const list = data.calls.length > 0 && card("Slow calls",
        remark("These calls took much longer than is typical of their function. The worst few of each function come " +
            "first. Open one to see what ran inside it."),
        callTable(data.calls, {current, isStart: !current}).element);
    return current ? [callCard(current), timeline, list] : [list, timeline];
}
