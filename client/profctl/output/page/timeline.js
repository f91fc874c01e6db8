/* The slow calls and the waits for locks, thread by thread. */
/* global data, groupBy, address, keys, make, remark, button, legend, words, callAddress, describeWait, heldLocks */
/* exported Timeline */
"use strict";

const SPAN_HEIGHT = 22, WAIT_HEIGHT = 12, TICK_PX = 85, SHORTEST_WINDOW_NS = 1000;

class Timeline {
    constructor(current) {
        this.current = current;
        this.length = Math.max(data.run[0].duration_ns, SHORTEST_WINDOW_NS);
        const spans = [...data.calls, ...data.lock_waits]
            .sort((a, b) => a.start_ns - b.start_ns || b.duration_ns - a.duration_ns);
        this.threads = [...groupBy(spans, span => `${span.pid}/${span.tid}`).values()]
            .sort(([a], [b]) => a.pid - b.pid || a.tid - b.tid);
        this.lanes = make("div.lanes");
        this.element = make("div", null, this.toolbar(spans), this.lanes, remark("Each row is a thread, with only " +
            "its slowest calls and waits. A call's colour is what it did for the most time. Click one to open it."));
        const step = (widths, factor) => event => {
            this.move(widths, factor, event.repeat);
            this.lanes.firstChild.scrollIntoView({block: "nearest"});
        };
        keys.offer({"+ −": "zoom the timeline", "← →": "earlier, later"},
            {"+": step(0, 0.5), "=": step(0, 0.5), "-": step(0, 2),
                ArrowLeft: step(-0.25, 1), ArrowRight: step(0.25, 1)});
        if (address.number("span") > 0)
            this.look(address.number("from") + address.number("span") / 2, address.number("span"));
        else if (current)
            this.look(current.start_ns + current.duration_ns / 2, 3 * current.duration_ns);
        else
            this.look(0, this.length);
    }

    toolbar(spans) {
        const states = ["running", "sleeping", "lock", "preempted"].filter(state =>
            spans.some(span => span.state === state));
        return make("div.toolbar", null,
            make("div.choice", null,
                button("Earlier", () => this.move(-0.5, 1)), button("Zoom in", () => this.move(0, 0.5)),
                button("Zoom out", () => this.move(0, 2)), button("Later", () => this.move(0.5, 1))),
            button("Whole run", () => this.move(0, Infinity)),
            legend({...Object.fromEntries(states.map(state => [state, words.state(state)])),
                ...data.lock_waits.length && {wait: "the wait for the lock"}}));
    }

    look(middle, width) {
        this.width = Math.round(Math.min(Math.max(width, SHORTEST_WINDOW_NS), this.length));
        this.start = Math.round(Math.min(Math.max(middle - this.width / 2, 0), this.length - this.width));
        const lanes = this.threads.map(spans => this.lane(spans)).filter(Boolean);
        this.lanes.replaceChildren(this.axis(),
            ...lanes.length ? lanes : [remark("No slow call or wait falls in this stretch.")]);
    }

    move(widths, factor, isRapid) {
        this.look(this.start + (0.5 + widths) * this.width, this.width * factor);
        address.set({from: this.start, span: this.width}, {isRapid});
    }

    /* Ticks fall on round times, with as many decimals as it takes to tell them apart. */
    axis() {
        const least = this.width * TICK_PX / Math.max(Math.min(innerWidth, 1400) - (innerWidth > 700 ? 240 : 0), 300);
        const power = 10 ** Math.floor(Math.log10(least)), end = this.start + this.width;
        const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
        const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, ns]) => end >= ns);
        const decimals = Math.max(Math.ceil(Math.log10(size / step)), 0), ticks = [];
        for (let ns = Math.ceil(this.start / step) * step; ns < end - 0.9 * least; ns += step)
            ticks.push(make("span.tick", {style: `left: ${100 * (ns - this.start) / this.width}%`},
                `${(ns / size).toFixed(decimals)} ${unit}`));
        return make("div.lane.axis", null, make("div"), make("div.track", null, ticks));
    }

    place(span, top) {
        const left = Math.max(span.start_ns - this.start, 0);
        const right = Math.min(span.start_ns + span.duration_ns - this.start, this.width);
        return `left: ${100 * left / this.width}%; width: ${100 * (right - left) / this.width}%; top: ${top}px`;
    }

    /* The list has the same calls, so Tab passes these by. */
    callSpan(call, row) {
        const title = `${call.function}: ${words.duration(call.duration_ns)}, mostly ${words.state(call.state)}` +
            heldLocks(call).map(held => `; held ${held.lock}`).join("");
        return make(`a.span.${call.state || ""}.${call === this.current ? "current" : ""}`,
            {href: callAddress(call), tabindex: -1, title, style: this.place(call, row * SPAN_HEIGHT)},
            call.duration_ns * innerWidth > 40 * this.width && call.function);
    }

    /* A call lies beneath those that are still open when it starts. */
    lane(spans) {
        const shown = spans.filter(span =>
            span.start_ns < this.start + this.width && span.start_ns + span.duration_ns > this.start);
        const ends = [];
        let rows = 0;
        const calls = shown.filter(span => !span.lock).map(call => {
            while (ends.length && ends[ends.length - 1] <= call.start_ns)
                ends.pop();
            rows = Math.max(rows, ends.push(call.start_ns + call.duration_ns));
            return this.callSpan(call, ends.length - 1);
        });
        const waits = shown.filter(span => span.lock).map(wait => make("span.span.wait", {
            title: `${words.duration(wait.duration_ns)} ${describeWait(wait)}`,
            style: this.place(wait, rows * SPAN_HEIGHT),
        }));
        const thread = data.threads.find(one => one.pid === spans[0].pid && one.tid === spans[0].tid);
        return shown.length > 0 && make("div.lane", null,
            make("div", null, `${spans[0].tid} ${(thread && thread.name) || ""}`),
            make("div.track", {style: `height: ${rows * SPAN_HEIGHT + WAIT_HEIGHT}px`}, calls, waits));
    }
}
