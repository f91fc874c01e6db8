/* Shows the view that the address names, and keeps the theme, the scroll position and the focus. */
/* global data, address, keys, make, card, forgetPlots, overviewView, flameView, functionsView, functionView */
/* global callsView, changesView, changedFlameView, memoryView */
"use strict";

const TABS = data.changes ? {changes: ["Changes", changesView], flame: ["Flame graph", changedFlameView]} : {
    overview: ["Overview", overviewView],
    flame: ["Flame graph", flameView],
    functions: ["Functions", functionsView],
    timeline: ["Slow calls", callsView],
    ...data.memory && {memory: ["Memory", memoryView]},
};
const THEME_KEY = "profd-theme", systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/* The state that each tab's view was left in, which its tab leads back to. */
const leftStates = new Map();
let shownWidth = 0;

function licencesView() {
    return data.licences.map(licence => card(licence.name, make("pre", null, licence.text)));
}

function chosenView() {
    const [name, argument] = address.path.split("/"), first = Object.keys(TABS)[0];
    if (name === "licences")
        return {build: licencesView};
    if (name === "function" && !data.changes)
        return {tab: "functions", build: () => functionView(argument)};
    const tab = Object.hasOwn(TABS, name) ? name : first;
    return {tab, isTabsOwn: true, build: () => TABS[tab][1](argument)};
}

function tabLinks(view) {
    return Object.entries(TABS).map(([tab, [label]]) => {
        const isShown = view.isTabsOwn && tab === view.tab;
        const [path, values] = !isShown && leftStates.get(tab) || [tab, {}];
        return make("a", {id: `tab-${tab}`, href: address.of(path, values),
            "aria-current": tab === view.tab ? "page" : null}, label);
    });
}

function draw() {
    const view = chosenView(), links = tabLinks(view);
    forgetPlots();
    keys.forget();
    keys.offer({[`1–${links.length}`]: "views"},
        Object.fromEntries(links.map((link, index) => [index + 1, () => link.click()])));
    shownWidth = innerWidth;
    document.getElementById("tabs").replaceChildren(...links);
    document.getElementById("view").replaceChildren(...view.build().filter(Boolean));
    document.getElementById("keys").replaceChildren(...keys.hints());
}

function redraw() {
    const focused = document.activeElement, top = scrollY;
    draw();
    scrollTo(0, top);
    if (focused.id && document.getElementById(focused.id))
        document.getElementById(focused.id).focus({preventScroll: true});
    else
        keys.focusStart();
}

/* Back returns the focus to the link that was followed. */
function navigate() {
    const left = chosenView();
    if (address.written !== null && left.isTabsOwn)
        leftStates.set(left.tab, [address.path || left.tab, Object.fromEntries(address.values)]);
    address.read();
    draw();
    scrollTo(0, address.number("scroll"));
    const followed = [...document.querySelectorAll("td a")].find(link => history.state === link.hash);
    if (followed)
        followed.focus({preventScroll: true});
    else
        keys.focusStart();
}

function leaveByLink(event) {
    const link = event.target.closest("a[href]");
    if (link) {
        address.set({scroll: Math.round(scrollY)});
        history.replaceState(link.hash, "");
    }
}

/* A browser may be set to refuse storage. The theme then lasts until the page is closed. */
function withStorage(use) {
    try {
        return use(localStorage);
    } catch (refusal) {
        return null;
    }
}

function applyTheme(chosen) {
    const theme = chosen || withStorage(storage => storage.getItem(THEME_KEY)) ||
        (systemIsDark.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    document.getElementById("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
}

function switchTheme() {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    withStorage(storage => storage.setItem(THEME_KEY, theme));
    applyTheme(theme);
    redraw();
}

document.title = `${data.title} · profd`;
Object.assign(document.getElementById("title"), {textContent: data.title, title: data.title});
document.getElementById("theme").addEventListener("click", switchTheme);
systemIsDark.addEventListener("change", () => {
    applyTheme();
    redraw();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
addEventListener("choose", redraw);
addEventListener("resize", () => innerWidth !== shownWidth && redraw());
addEventListener("scroll", () => address.set({scroll: Math.round(scrollY)}, {isRapid: true}));
addEventListener("click", leaveByLink, {capture: true});
addEventListener("keydown", event => keys.press(event));
applyTheme();
navigate();
