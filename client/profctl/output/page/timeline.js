/* The slow calls and the waits for locks, thread by thread, and the inside of one call. */
/* global data, functionsById, groupBy, make, card, facts, remark, button, words, functionLink */
/* global Table, durationColumn, countColumn */
/* exported timelineView, callTable */
"use strict";

const SPAN_HEIGHT = 22, WAIT_HEIGHT = 12, AXIS_TICKS = 6, SHORTEST_WINDOW_NS = 1000;

function callTable(calls) {
    return new Table([
        durationColumn("Duration", "duration_ns", "estimated", true),
        durationColumn("Typical", "typical_ns"),
        durationColumn("Start", "start_ns"),
        {heading: "Thread", value: call => call.tid},
        {heading: "Mostly", kind: "text", value: call => words.state(call.state)},
        {heading: "Call", kind: "wide", value: call => call.function,
            show: call => make("a.name", {href: `#timeline/${call.id}`}, call.function)},
        {heading: "Tags", kind: "text", value: call => call.tags && call.tags.slice(0, 60)},
    ], calls, {sortedBy: "Duration", pageRows: 15});
}

function describeWait(wait) {
    if (!wait.lock)
        return words.state(wait.state);
    const who = wait.lock_kind === "condition" ? "the thread that signalled" : "its holder";
    const where = wait.holder_function ? ` in ${wait.holder_function}` : "";
    const meanwhile = wait.holder_state ? `; ${who} was ${words.state(wait.holder_state)}${where}` : "";
    return `waiting for ${wait.lock}${meanwhile}`;
}

function callCard(call) {
    const depths = new Map([[null, -1]]), waits = data.call_waits.filter(wait => wait.call_id === call.id);
    const rows = data.call_parts.filter(part => part.call_id === call.id).flatMap(part => {
        const depth = depths.get(part.parent_part) + 1;
        depths.set(part.part, depth);
        const own = waits.filter(wait => wait.part === part.part).map(wait =>
            ({total_ns: wait.wait_ns, self_ns: null, calls: null, depth: depth + 1, text: describeWait(wait)}));
        return [{...part, depth, text: part.function}, ...own];
    });
    const inside = new Table([
        durationColumn("Total", "total_ns", "estimated", true),
        durationColumn("Self", "self_ns", "estimated"),
        countColumn("Calls", "calls"),
        {heading: "Inside", kind: "wide", value: row => row.text, show: row =>
            make("span", {style: `padding-left: ${16 * row.depth}px`},
                functionLink(functionsById.get(row.function_id), row.text))},
    ], rows);
    const tags = Object.entries(JSON.parse(call.tags || "{}")).map(([name, value]) => [name, String(value)]);
    return card(`Call ${call.id}: ${call.function}`,
        facts([["Duration", words.duration(call.duration_ns, call.estimated)],
            ["Typical", words.duration(call.typical_ns)], ["Start", words.duration(call.start_ns)],
            ["Thread", String(call.tid)], ...tags]),
        make("p.name.faint", null, call.stack), inside.element,
        Boolean(call.abridged) && remark("Some small callees are left in their callers' self time."));
}

class Timeline {
    constructor(chosen) {
        this.chosen = chosen;
        this.length = Math.max(data.run[0].duration_ns, 1);
        const spans = [...data.calls, ...data.lock_waits].sort((a, b) => a.start_ns - b.start_ns);
        this.threads = [...groupBy(spans, span => `${span.pid}/${span.tid}`).values()]
            .sort(([a], [b]) => a.pid - b.pid || a.tid - b.tid);
        this.element = make("div", {
            tabindex: 0,
            role: "group",
            "aria-label": "Timeline. Plus and minus zoom, and the left and right arrows move.",
            onkeydown: event => this.press(event),
        });
        if (chosen)
            this.look(chosen.start_ns + chosen.duration_ns / 2, 3 * chosen.duration_ns);
        else
            this.look(0, this.length);
    }

    look(middle, width) {
        this.width = Math.min(Math.max(width, SHORTEST_WINDOW_NS), this.length);
        this.start = Math.min(Math.max(middle - this.width / 2, 0), this.length - this.width);
        this.element.replaceChildren(this.axis(), ...this.threads.map(spans => this.lane(spans)));
    }

    move(widths, factor) {
        this.look(this.start + (0.5 + widths) * this.width, this.width * factor);
    }

    press(event) {
        const step = {"+": [0, 0.5], "=": [0, 0.5], "-": [0, 2], ArrowLeft: [-0.25, 1], ArrowRight: [0.25, 1]};
        if (event.key in step && !event.ctrlKey && !event.metaKey) {
            this.element.focus();
            this.move(...step[event.key]);
            event.preventDefault();
        }
    }

    axis() {
        const ticks = Array.from({length: AXIS_TICKS}, (unused, index) => make("span.tick",
            {style: `left: ${100 * index / AXIS_TICKS}%`},
            index ? `+${words.duration(this.width * index / AXIS_TICKS)}` : words.duration(this.start)));
        return make("div.lane.axis", null, make("div"), make("div.track", {style: "height: 20px"}, ticks));
    }

    place(span, top) {
        const left = Math.max(span.start_ns - this.start, 0);
        const right = Math.min(span.start_ns + span.duration_ns - this.start, this.width);
        return `left: ${100 * left / this.width}%; width: ${100 * (right - left) / this.width}%; top: ${top}px`;
    }

    /* A call lies beneath those that are still open when it starts. */
    lane(spans) {
        const shown = spans.filter(span =>
            span.start_ns < this.start + this.width && span.start_ns + span.duration_ns > this.start);
        const ends = [];
        let rows = 1;
        const calls = shown.filter(span => !span.lock).map(call => {
            while (ends.length && ends[ends.length - 1] <= call.start_ns)
                ends.pop();
            const style = this.place(call, ends.length * SPAN_HEIGHT);
            rows = Math.max(rows, ends.push(call.start_ns + call.duration_ns));
            const title = `${call.function}: ${words.duration(call.duration_ns)}, mostly ${words.state(call.state)}`;
            return make(`a.span.${call.state || ""}.${call === this.chosen ? "current" : ""}`,
                {href: `#timeline/${call.id}`, title, style}, call.function);
        });
        const waits = shown.filter(span => span.lock).map(wait => make("span.span.wait", {
            title: `${words.duration(wait.duration_ns)} ${describeWait(wait)}`,
            style: this.place(wait, rows * SPAN_HEIGHT),
        }));
        const thread = data.threads.find(one => one.pid === spans[0].pid && one.tid === spans[0].tid);
        return make("div.lane", null, make("div", null, `${spans[0].tid} ${(thread && thread.name) || ""}`),
            make("div.track", {style: `height: ${rows * SPAN_HEIGHT + WAIT_HEIGHT}px`}, calls, waits));
    }
}

function timelineView(id) {
    if (data.run[0].imported_from)
        return [card("Slow calls", remark("An imported run has only totals."))];
    if (data.run[0].id < 0 && !data.is_window)
        return [card("Slow calls", remark("A sum has only totals. The report of one run has its slow calls."))];
    if (!data.run[0].is_timed)
        return [card("Slow calls", remark("Calls were counted but not timed."))];
    if (!data.calls.length && !data.lock_waits.length)
        return [card("Slow calls", remark(data.buckets.length ? "No call stood out from its function's others."
            : "This run has no timed calls. To get them, use 'profctl record --trace'."))];
    const chosen = data.calls.find(call => call.id === Number(id)), timeline = new Timeline(chosen);
    const toolbar = make("div.toolbar", null,
        make("div.choice", null,
            button("Earlier", () => timeline.move(-0.5, 1)), button("Zoom in", () => timeline.move(0, 0.5)),
            button("Zoom out", () => timeline.move(0, 2)), button("Later", () => timeline.move(0.5, 1))),
        button("Whole run", () => timeline.look(0, Infinity)),
        ["running", "sleeping", "lock", "preempted"].map(state => make(`span.key.${state}`, null, words.state(state))),
        make("span.key.wait", null, "the wait itself"));
    return [
        card(null, toolbar, timeline.element,
            remark("Only the slowest calls and waits are here. A call's colour is what it did for the most time.")),
        chosen && callCard(chosen),
        data.calls.length > 0 && card("Slow calls", callTable(data.calls).element),
    ];
}
