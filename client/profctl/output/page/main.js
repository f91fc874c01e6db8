/* Chooses the view from the address, so that links and the browser's history work. */
/* global data, make, card, forgetPlots, overviewView, flameView, functionsView, functionView, timelineView */
/* global changesView, changedFlameView, memoryView */
"use strict";

const TABS = data.changes ? {changes: ["Changes", changesView], flame: ["Flame graph", changedFlameView]} : {
    overview: ["Overview", overviewView],
    flame: ["Flame graph", flameView],
    functions: ["Functions", functionsView],
    timeline: ["Slow calls", timelineView],
    ...data.memory && {memory: ["Memory", memoryView]},
};

function licencesView() {
    return data.licences.map(licence => card(licence.name, make("pre", null, licence.text)));
}

function showView() {
    const [name, argument] = location.hash.slice(1).split("/");
    const others = new Map([["licences", licencesView], ["function", !data.changes && functionView]]);
    const tab = Object.keys(TABS).find(key => key === name || key === `${name}s`);
    const current = tab || (others.get(name) ? null : Object.keys(TABS)[0]);
    for (const link of document.getElementById("tabs").children) {
        link.removeAttribute("aria-current");
        if (link.hash === `#${current}`)
            link.setAttribute("aria-current", "page");
    }
    forgetPlots();
    const view = document.getElementById("view");
    view.replaceChildren(...(others.get(name) || TABS[current][1])(argument).filter(Boolean));
    view.focus({preventScroll: true});
    scrollTo(0, 0);
}

function setTheme(theme) {
    document.documentElement.dataset.theme = theme;
    document.getElementById("theme").textContent = theme === "dark" ? "Light" : "Dark";
    showView();
}

function pressKey(event) {
    if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey)
        return;
    const tab = Object.keys(TABS)[Number(event.key) - 1], search = document.querySelector("input");
    if (tab) {
        location.hash = tab;
    } else if (event.key === "/" && search) {
        search.focus();
        event.preventDefault();
    }
}

document.title = `${data.title} · profd`;
document.getElementById("title").textContent = data.title;
document.getElementById("tabs").append(...Object.entries(TABS).map(([key, [label]]) =>
    make("a", {href: `#${key}`}, label)));
document.getElementById("theme").addEventListener("click", () =>
    setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
addEventListener("hashchange", showView);
addEventListener("keydown", pressKey);
setTheme(matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
