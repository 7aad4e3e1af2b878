// Pointing at a period of a timeline, opening its posts, and narrowing the dates to several.
"use strict";
{
  const LEAST_DRAG = 6; // pixels
  const DAY = { day: "numeric", month: "short", year: "numeric" };
  const FORMATS = { year: { year: "numeric" }, month: { month: "long", year: "numeric" }, week: DAY };

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  class Timeline {
    constructor(plot) {
      const { periods, ...rest } = JSON.parse(plot.dataset.timeline);
      Object.assign(this, rest, { plot, tip: plot.querySelector(".tip"), band: plot.querySelector(".band") });
      this.periods = periods.map(([left, right, name, isInside, until, ...posts]) => (
        { left, right, name, since: isInside ? name : "", until, posts }
      ));
      this.isServed = this.series.some(([, href]) => href);
      this.at = this.from = null; // the period that is pointed at, and where the choice began
    }

    // A period's name is on its zone's clock already.
    label({ name }) {
      const format = FORMATS[this.by] ?? { weekday: "short", ...DAY };
      const day = new Date(name.slice(0, 10)).toLocaleDateString("en-GB", { ...format, timeZone: "UTC" });
      return this.by === "week" ? `Week of ${day}` : name.length > 10 ? `${day}, ${name.slice(11, 16)}` : day;
    }

    nearest({ clientX }) {
      const box = this.plot.getBoundingClientRect();
      const x = (this.width * (clientX - box.left)) / box.width;
      const next = this.periods.findIndex(({ right }) => right > x);
      if (next < 0) return this.periods.length - 1;
      return next && x - this.periods[next - 1].right < this.periods[next].left - x ? next - 1 : next;
    }

    get chosen() {
      const from = this.from ?? this.at;
      return this.periods.slice(Math.min(from, this.at), Math.max(from, this.at) + 1);
    }

    postsOf(series) {
      const href = this.series[series][1];
      if (!href || !this.periods[this.at].posts[series]) return null;
      const url = new URL(href, location.href);
      url.searchParams.set(this.key, this.periods[this.at].name);
      return url.href;
    }

    // A pinned tip stays, so that its counts can be pressed.
    show(at, isPinned = false) {
      Object.assign(this, { at, isPinned });
      const { chosen, tip, band } = this;
      const [first, last] = [chosen[0], chosen.at(-1)];
      const [left, right] = [first.left / this.width, last.right / this.width];
      const counts = this.series.map(([name], series) => {
        const posts = chosen.reduce((sum, period) => sum + period.posts[series], 0);
        const href = first === last && this.postsOf(series);
        const parts = [element("bdi", {}, name || "Posts"), element("b", {}, posts.toLocaleString("en"))];
        const link = href ? { href, tabIndex: isPinned ? 0 : -1 } : {};
        return element(href ? "a" : "span", { className: `series${series}`, ...link }, ...parts);
      });
      const title = [...new Set([first, last])].map((period) => this.label(period)).join(" – ");
      tip.replaceChildren(element("b", {}, title), ...counts);
      tip.classList.toggle("pinned", isPinned);
      band.classList.toggle("several", this.from !== null);
      tip.hidden = band.hidden = false;
      Object.assign(band.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      const [whole, size] = [this.plot.offsetWidth, tip.offsetWidth];
      const beside = left + right < 1 ? right * whole + 10 : left * whole - size - 10;
      tip.style.left = `${Math.max(0, Math.min(beside, whole - size))}px`;
    }

    hide() {
      this.tip.hidden = this.band.hidden = true;
      Object.assign(this, { from: null, pressed: null, isPinned: false });
    }

    open(isExact) {
      const href = isExact && this.series.length === 1 && this.postsOf(0);
      if (href) location.assign(href);
      else this.show(this.at, true);
    }

    narrow() {
      const [url, { chosen }] = [new URL(location.href), this];
      const dates = { since: chosen[0].since, until: chosen.at(-1).until };
      for (const [name, value] of Object.entries(dates)) if (value) url.searchParams.set(name, value);
      for (const name of ["by", "list", "page", "row"]) url.searchParams.delete(name);
      this.hide();
      location.assign(url);
    }

    pointerdown(event) {
      if (event.button || event.target.closest(".tip")) return;
      this.hide();
      this.pressed = { x: event.clientX, at: this.nearest(event) };
      this.plot.setPointerCapture(event.pointerId);
    }

    pointermove(event) {
      const { pressed } = this;
      if (pressed && this.isServed && Math.abs(event.clientX - pressed.x) > LEAST_DRAG) this.from = pressed.at;
      if (!this.isPinned) this.show(this.nearest(event));
    }

    // A finger covers several bars, so a tap first shows which one it chose.
    pointerup(event) {
      if (!this.pressed) return;
      [this.at, this.pressed] = [this.nearest(event), null];
      if (this.from !== null) this.narrow();
      else this.open(event.pointerType === "mouse");
    }

    pointercancel() {
      this.hide();
    }

    pointerleave({ target }) {
      if (target === this.plot && !this.isPinned && !this.pressed) this.hide();
    }

    focusout({ relatedTarget }) {
      if (!this.plot.contains(relatedTarget) && !this.pressed && !this.tip.matches(":hover")) this.hide();
    }

    keydown(event) {
      const [at, last] = [this.at ?? -1, this.periods.length - 1];
      const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: last };
      if (event.key === "Escape") this.hide();
      if (event.target !== this.plot || event.altKey || event.metaKey) return;
      if (event.key in moves) {
        event.preventDefault();
        this.from = event.shiftKey && this.isServed ? this.from ?? Math.max(at, 0) : null;
        this.show(Math.max(0, Math.min(moves[event.key], last)));
      } else if (event.key === "Enter" && !this.tip.hidden) {
        if (this.from !== null) this.narrow();
        else this.open(true);
      }
    }
  }

  // Cards arrive one by one, so the page listens for them all.
  const timelines = new WeakMap();
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave", "focusout", "keydown"]) {
    document.addEventListener(type, (event) => {
      const plot = event.target.closest?.("[data-timeline]");
      if (!plot) return;
      if (!timelines.has(plot)) timelines.set(plot, new Timeline(plot));
      timelines.get(plot)[type](event);
    }, true);
  }
}
