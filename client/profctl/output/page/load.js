/* A watched service's or a time window's use of the cores, by the clock, with the stretches that were unusual. */
/* global data, make, card, remark, legend, functionLink */
/* exported loadCard */
"use strict";

const MINUTE_MS = 60000, DAY_MS = 86400000, MOST_CLOCK_TICKS = 8, SMALLEST_SCALE = 0.1;
const TICK_STEPS_MS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200]
    .map(seconds => 1000 * seconds);

/* As "2026-01-31 14:00:00", on the clock of the machine that wrote the report. */
function clockText(ms, zoneMs) {
    return new Date(Math.round((ms + zoneMs) / 1000) * 1000).toISOString().slice(0, 19).replace("T", " ");
}

function coresText(cores) {
    return `${(100 * cores).toFixed(cores < 0.0995 ? 1 : 0)}%`;
}

function spanText(span) {
    return `${span.length} from ${clockText(span.start_ms, span.zone_ms)}`;
}

function barText(bar) {
    if (bar.cpu === null)
        return `${spanText(bar)}: ${bar.missing}`;
    const missing = bar.missing ? `; for ${bar.missing_length}: ${bar.missing}` : "";
    return `${spanText(bar)}: CPU ${coresText(bar.cpu)}, waiting for a core ${coresText(bar.preempted)}${missing}`;
}

/* Ticks fall on round times of the clock, also after it has been put forward or back. */
function clockTicks(bars) {
    const start = bars[0].start_ms, end = bars[bars.length - 1].end_ms, least = (end - start) / MOST_CLOCK_TICKS;
    const step = TICK_STEPS_MS.find(ms => ms >= least) || Math.ceil(least / DAY_MS) * DAY_MS;
    const ticks = [];
    for (let clock = Math.ceil((start + bars[0].zone_ms) / step) * step; ; clock += step) {
        const bar = bars.find(one => clock - one.zone_ms < one.end_ms);
        if (!bar)
            return ticks;
        const text = clockText(clock, 0);
        ticks.push([clock - bar.zone_ms,
            clock % DAY_MS ? text.slice(11, step < MINUTE_MS ? 19 : 16) : text.slice(5, 10)]);
    }
}

function roundScale(cores) {
    const power = 10 ** Math.floor(Math.log10(cores));
    return power * [1, 1.5, 2, 3, 4, 6, 8, 10].find(factor => factor * power >= cores);
}

function loadPlot({bars, stretches}) {
    const start = bars[0].start_ms, end = bars[bars.length - 1].end_ms;
    const at = ms => 100 * (Math.min(Math.max(ms, start), end) - start) / (end - start);
    const place = span => `left: ${at(span.start_ms)}%; width: ${at(span.end_ms) - at(span.start_ms)}%`;
    const scale = roundScale(bars.reduce((most, bar) => Math.max(most, bar.cpu + bar.preempted), SMALLEST_SCALE));
    const part = (kind, cores) => make(`div.${kind}`, {style: `height: ${100 * cores / scale}%`});
    const status = make("p.faint.pointed", {"aria-live": "polite"}, "Point at a bar for its figures.");
    const barElement = bar => make(
        `div.bar.${bar.cpu === null ? "absent" : bar.missing ? "partial" : ""}.${bar.is_unusual ? "unusual" : ""}`,
        {style: place(bar), onpointerenter: () => status.replaceChildren(barText(bar))},
        bar.cpu !== null && [part("preempted", bar.preempted), part("running", bar.cpu)]);
    const mark = (stretch, index) => make("button.mark", {
        type: "button",
        style: `left: ${(at(stretch.start_ms) + at(stretch.end_ms)) / 2}%`,
        title: `${stretch.kind} for ${spanText(stretch)}`,
        onclick: () => document.getElementById(`stretch-${index}`).focus(),
    }, String(index + 1));
    return [make("div.load", {role: "group", "aria-label": "CPU use over time"},
        make("div.marks", null, stretches.map(mark)),
        make("div.levels", null, [coresText(scale), coresText(scale / 2), "0"].map(text => make("span", null, text))),
        make("div.bars", null, bars.map(barElement)),
        make("div.track", null, clockTicks(bars).filter(([ms]) => at(ms) < 94).map(([ms, text]) =>
            make("span.tick", {style: `left: ${at(ms)}%`}, text)))), status];
}

function stretchBlock(stretch, index) {
    const rise = {busy: "CPU time", preempted: "waiting", quiet: "blocked time"}[stretch.kind];
    const entry = data.functions.find(one => one.name === stretch.function);
    const kind = stretch.kind[0].toUpperCase() + stretch.kind.slice(1);
    return make("div.finding.stretch", {id: `stretch-${index}`, tabindex: -1},
        make("h3", null, `${index + 1}. ${kind} for ${spanText(stretch)}`),
        make("p", null, `${stretch.kind === "preempted" ? "Waiting for a core" : "CPU"} ${coresText(stretch.cores)}, ` +
            `where ${coresText(stretch.usual_cores)} is usual.`,
        stretch.function && [` The ${rise} rose most in `, functionLink(entry, stretch.function)]),
        make("code", null, stretch.command));
}

function loadCard(timeline) {
    const first = timeline.bars[0], last = timeline.bars[timeline.bars.length - 1];
    const offset = new Date(Math.abs(first.zone_ms)).toISOString().slice(11, 16);
    const zone = first.zone_ms ? `UTC${first.zone_ms < 0 ? "−" : "+"}${offset}` : "UTC";
    return card("Timeline",
        remark(`From ${clockText(first.start_ms, first.zone_ms)} (${zone}) ` +
            `to ${clockText(last.end_ms, last.zone_ms)}. 100% is one core.`),
        legend({running: "CPU time", preempted: "waiting for a core", unusual: "unusual", absent: "nothing recorded"}),
        loadPlot(timeline),
        timeline.stretches.length ? timeline.stretches.map(stretchBlock) : remark("Nothing was unusual."));
}
