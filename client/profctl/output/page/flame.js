/* A flame graph, root at the top, laid out by d3-hierarchy. Only frames that are wide enough to see are made. */
/* global d3, make, words, button, searchBox */
/* exported Flame */
"use strict";

const FRAME_HEIGHT = 21, THINNEST_FRAME = 1 / 700, MOST_ROWS = 400;

class Flame {
    /* `paint(node)` gives a frame's class and style, and `describe(node)` the line that is shown for it. */
    constructor(paint, describe) {
        this.paint = paint;
        this.describe = describe;
        this.test = null;
        this.nodesByElement = new WeakMap();
        this.status = make("div.status", {"aria-live": "polite"});
        this.matches = make("span.faint", {"aria-live": "polite"});
        this.graph = make("div.flame", {
            tabindex: 0,
            role: "application",
            "aria-label": "Flame graph. The arrows move, Enter zooms, Escape zooms out, and O opens the function.",
            onclick: event => this.atFrame(event, node => this.zoom(node)),
            onmouseover: event => this.atFrame(event, node => this.tell(node)),
            onmouseleave: () => this.tell(this.current),
            onkeydown: event => this.press(event),
        });
        this.tools = [searchBox(test => this.search(test)), button("Reset zoom", () => this.zoom(this.root)),
            this.matches];
        this.element = make("div", null, this.status, this.graph);
    }

    show(tree) {
        const root = d3.hierarchy(tree, node => [...node.byKey.values()]).sum(node => node.own);
        this.root = d3.partition().size([1, 1])(root.sort((one, other) => other.value - one.value));
        this.zoomed = this.current = this.root;
        this.search(this.test);
    }

    atFrame(event, act) {
        if (this.nodesByElement.has(event.target))
            act(this.nodesByElement.get(event.target));
    }

    zoom(node) {
        this.zoomed = this.current = node;
        this.draw();
    }

    /* A match beneath another is not counted again. */
    search(test) {
        this.test = test;
        let matched = 0;
        for (const waiting = test ? [...this.root.children || []] : []; waiting.length;) {
            const node = waiting.pop();
            if (test(node.data.name))
                matched += node.value;
            else
                (node.children || []).forEach(child => waiting.push(child));
        }
        this.matches.textContent = test ? `${words.share(matched, this.root.value)} matches` : "";
        this.draw();
    }

    press(event) {
        const current = this.current, siblings = current.parent ? current.parent.children : [current];
        const next = {
            ArrowUp: current.parent,
            ArrowDown: current.children && current.children[0],
            ArrowLeft: siblings[siblings.indexOf(current) - 1],
            ArrowRight: siblings[siblings.indexOf(current) + 1],
        };
        if (event.key === "Enter") {
            this.zoom(current);
        } else if (event.key === "Escape") {
            this.zoom(this.root);
        } else if (event.key === "o" && current.data.entry) {
            location.hash = `function/${current.data.entry.id}`;
        } else if (!(event.key in next)) {
            return;
        } else if (next[event.key] && next[event.key].value > 0) {
            this.moveTo(next[event.key]);
        }
        event.preventDefault();
    }

    moveTo(node) {
        const isShown = this.isWideEnough(node) && node.ancestors().includes(this.zoomed);
        this.zoomed = isShown ? this.zoomed : node;
        this.current = node;
        this.draw();
        const frame = this.graph.querySelector(".current");
        if (frame)
            frame.scrollIntoView({block: "nearest"});
    }

    isWideEnough(node) {
        return node.value > 0 && node.value >= this.zoomed.value * THINNEST_FRAME;
    }

    tell(node) {
        const entry = node.data.entry;
        this.status.replaceChildren(
            make(entry ? "a.name" : "span.name", {href: entry ? `#function/${entry.id}` : null}, node.data.name),
            make("span.faint", null, this.describe(node, this.root)));
    }

    frame(node, row, isAbove) {
        const zoomed = this.zoomed, width = zoomed.x1 - zoomed.x0;
        const left = isAbove ? 0 : (node.x0 - zoomed.x0) / width, share = isAbove ? 1 : (node.x1 - node.x0) / width;
        const [kind, style] = node.parent ? this.paint(node) : ["plain", ""];
        const match = !this.test || !node.parent ? "" : this.test(node.data.name) ? "matched" : "unmatched";
        const classes = [match === "matched" ? "" : kind, match, isAbove ? "above" : "",
            node === this.current ? "current" : ""];
        const element = make(`div.frame.${classes.join(".")}`,
            {style: `left: ${100 * left}%; width: ${100 * share}%; top: ${row * FRAME_HEIGHT}px; ${style}`},
            share > 0.015 && node.data.name);
        this.nodesByElement.set(element, node);
        return element;
    }

    draw() {
        const above = this.zoomed.ancestors().slice(1, MOST_ROWS / 4).reverse();
        const frames = above.map((node, row) => this.frame(node, row, true));
        let row = above.length;
        for (let level = [this.zoomed]; level.length && row < MOST_ROWS; row++) {
            level.forEach(node => frames.push(this.frame(node, row, false)));
            level = level.flatMap(node => (node.children || []).filter(child => this.isWideEnough(child)));
        }
        this.graph.replaceChildren(make("div", null, frames));
        this.graph.style.height = `${row * FRAME_HEIGHT}px`;
        this.tell(this.current);
    }
}
