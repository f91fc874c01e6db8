/* A flame graph, root at the top, laid out by d3-hierarchy. Only frames that are wide enough to see are made. */
/* global d3, address, keys, make, words, functionLink, searchBox, searchText, searchTest */
/* exported Flame */
"use strict";

const FRAME_HEIGHT = 21, THINNEST_FRAME_PX = 1.5, NARROWEST_LABEL_PX = 26, MOST_ROWS = 400;

class Flame {
    /* Of `look`: paint(node) gives a frame's class and style, describe(node, root) its lines of figures, and
     * describeMatches({own, total, whole, isEstimated}) the search's result. `noun` says what the widths are,
     * and `zoomKey` is the key of the zoom in the address. */
    constructor(tree, look) {
        const root = d3.hierarchy(tree, node => [...node.byKey.values()]).sum(node => node.own);
        this.root = d3.partition().size([1, 1])(root.sort((one, other) => other.value - one.value));
        this.look = look;
        this.widthPx = Math.min(innerWidth, 1400) - 70;
        this.nodesByElement = new WeakMap();
        this.status = make("div.status", {"aria-live": "polite"});
        this.matches = make("p.matches", {"aria-live": "polite"});
        this.tooltip = make("div.tooltip", {role: "tooltip", hidden: ""});
        this.lostZoom = make("p.warning");
        this.graph = make("div.flame", {
            id: "graph",
            tabindex: 0,
            role: "application",
            "data-start": "",
            "aria-label": "Flame graph. The arrows move, Enter zooms in, and Escape zooms out.",
            onclick: event => this.nodesByElement.has(event.target) && this.zoom(this.nodesByElement.get(event.target)),
            onmousemove: event => this.point(event),
            onmouseleave: () => (this.tooltip.hidden = true),
        });
        this.reset = make("button", {type: "button", onclick: () => this.zoom(this.root)}, "Reset zoom");
        this.tools = [searchBox(() => this.search(), () => this.moveTo(this.bestMatch)), this.reset];
        this.element = make("div", null, this.matches, this.lostZoom, this.status, this.graph, this.tooltip);
        this.offerKeys();
        this.followZoom();
        this.search();
    }

    offerKeys() {
        const sibling = step => this.current.parent &&
            this.current.parent.children[this.current.parent.children.indexOf(this.current) + step];
        keys.offer({"← ↑ ↓ →": "move", Enter: "zoom in", Esc: "zoom out"}, {
            ArrowUp: event => this.moveTo(this.current.parent, event.repeat),
            ArrowDown: event => this.moveTo(this.current.children && this.current.children[0], event.repeat),
            ArrowLeft: event => this.moveTo(sibling(-1), event.repeat),
            ArrowRight: event => this.moveTo(sibling(1), event.repeat),
            Enter: () => this.zoom(this.current),
            Escape: () => this.zoom(this.root),
        });
        if (this.look.opensFunctions)
            keys.offer({O: "open the function"}, Object.fromEntries(["o", "O"].map(key =>
                [key, () => this.status.querySelectorAll("a").forEach(link => link.click())])));
    }

    /* The zoom is a path of keys from the root, so it holds in any measure. Where a frame on it has no weight in this
     * one, the graph stops short, and the address keeps the whole path for the next. */
    followZoom() {
        const path = (address.get(this.look.zoomKey) || "").split(".").filter(Boolean);
        let node = this.root;
        for (const key of path) {
            const child = (node.children || []).find(one => String(one.data.key) === key && one.value > 0);
            if (!child)
                break;
            node = child;
        }
        this.zoomed = this.current = node;
        if (node.depth < path.length)
            this.lostZoom.textContent = `The frame that you zoomed in on has no ${this.look.noun}.`;
    }

    setZoom(node, manner) {
        this.zoomed = node;
        this.lostZoom.textContent = "";
        address.set({[this.look.zoomKey]: node.ancestors().reverse().slice(1).map(one => one.data.key).join(".")},
            manner);
    }

    zoom(node) {
        this.setZoom(this.current = node, {isStep: true});
        this.draw();
        this.graph.focus({preventScroll: true});
        this.showCurrent();
    }

    moveTo(node, isRapid) {
        if (!node || !(node.value > 0))
            return;
        if (!this.isWideEnough(node) || !node.ancestors().includes(this.zoomed))
            this.setZoom(node, {isRapid});
        this.current = node;
        this.draw();
        this.graph.focus({preventScroll: true});
        this.showCurrent();
    }

    showCurrent() {
        this.graph.querySelectorAll(".current").forEach(frame => frame.scrollIntoView({block: "nearest"}));
    }

    /* In the total, a match beneath another is not counted again. */
    search() {
        const test = searchTest(), found = {functions: new Set(), own: 0, total: 0, whole: this.root.value};
        let hasWeightless = false;
        this.bestMatch = null;
        this.root.eachBefore(node => {
            const passes = Boolean(test && node.parent && test(node.data));
            const isBeneathMatch = node.parent && node.parent.isWithinMatch;
            hasWeightless = hasWeightless || passes;
            node.isMatch = passes && node.value > 0;
            node.isWithinMatch = node.isMatch || isBeneathMatch;
            found.isEstimated = found.isEstimated || node.isWithinMatch && node.data.isEstimated;
            if (!node.isMatch)
                return;
            found.functions.add(node.data.key);
            found.own += this.look.isInverted ? (node.depth === 1) * node.value : node.data.own;
            found.total += isBeneathMatch ? 0 : node.value;
            this.bestMatch = this.bestMatch && this.bestMatch.value >= node.value ? this.bestMatch : node;
        });
        this.root.eachAfter(node =>
            (node.hasMatch = node.isMatch || (node.children || []).some(child => child.hasMatch)));
        const count = found.functions.size;
        this.matches.classList.toggle("warning", !count);
        this.matches.textContent = !test ? ""
            : count ? `${words.counted(count, "function")} ${count === 1 ? "matches" : "match"}` +
                `${this.look.describeMatches(found)}. Enter goes to the widest.`
                : hasWeightless ? `What matches “${searchText()}” has no ${this.look.noun}.`
                    : `No function or module in this graph matches “${searchText()}”.`;
        this.draw();
    }

    isWideEnough(node) {
        return node.value > 0 && node.value * this.widthPx >= this.zoomed.value * THINNEST_FRAME_PX;
    }

    /* The tooltip keeps inside the window. */
    point(event) {
        const node = this.nodesByElement.get(event.target), tooltip = this.tooltip;
        tooltip.hidden = !node;
        if (!node)
            return;
        if (node !== this.pointed)
            tooltip.replaceChildren(make("div.name", null, node.data.name), make("div.faint", null, node.data.module),
                ...this.look.describe(node, this.root).map(line => make("div", null, line)));
        this.pointed = node;
        const {clientWidth, clientHeight} = document.documentElement, GAP = 14;
        const fitsBelow = event.clientY + GAP + tooltip.offsetHeight < clientHeight;
        tooltip.style.left = `${Math.max(Math.min(event.clientX + GAP, clientWidth - tooltip.offsetWidth - GAP), 0)}px`;
        tooltip.style.top = `${fitsBelow ? event.clientY + GAP : event.clientY - GAP - tooltip.offsetHeight}px`;
    }

    frame(node, row, isAbove) {
        const zoomed = this.zoomed, width = zoomed.x1 - zoomed.x0;
        const left = isAbove ? 0 : (node.x0 - zoomed.x0) / width, share = isAbove ? 1 : (node.x1 - node.x0) / width;
        const [kind, style] = node.isMatch || !this.isWideEnough(node) ? ["matched", ""]
            : node.parent && !this.bestMatch ? this.look.paint(node) : ["plain", ""];
        const classes = [kind, isAbove && "above", node === this.current && "current"];
        const element = make(`div.frame.${classes.filter(Boolean).join(".")}`,
            {style: `left: ${100 * left}%; width: ${100 * share}%; top: ${row * FRAME_HEIGHT}px; ${style}`},
            share * this.widthPx > NARROWEST_LABEL_PX && node.data.name);
        this.nodesByElement.set(element, node);
        return element;
    }

    /* Of those that are too thin to see, the first with a match in it is drawn all the same. */
    shownChildren(node) {
        const children = node.children || [];
        const thin = children.find(child => child.hasMatch && !this.isWideEnough(child));
        return children.filter(child => child === thin || this.isWideEnough(child));
    }

    draw() {
        const above = this.zoomed.ancestors().slice(1, MOST_ROWS / 4).reverse();
        const {name, entry, module} = this.current.data;
        const frames = above.map((node, row) => this.frame(node, row, true));
        let row = above.length;
        for (let level = [this.zoomed]; level.length && row < MOST_ROWS; row++) {
            level.forEach(node => frames.push(this.frame(node, row, false)));
            level = level.filter(node => this.isWideEnough(node)).flatMap(node => this.shownChildren(node));
        }
        this.graph.replaceChildren(make("div", null, frames));
        this.graph.style.height = `${row * FRAME_HEIGHT}px`;
        this.tooltip.hidden = true;
        this.reset.disabled = !address.get(this.look.zoomKey);
        this.status.replaceChildren(
            make("div", null, entry ? functionLink(entry) : make("span.name", null, name),
                module && [" ", make("span.aside", null, module)]),
            make("div.faint", null, this.look.describe(this.current, this.root).join(" · ")));
    }
}
