// Zooms and moves a map. All drawing is the server's: this script shifts and scales the scene
// that it has, and asks for a new one when that will not do. The geometry is that of map/view.py.
"use strict";

{
  const KEYS = { ArrowLeft: "west", ArrowUp: "north", ArrowDown: "south", ArrowRight: "east", "+": "in", "=": "in", "-": "out", 0: "all" };
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const latitude = (y) => Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI));
  const scaleAt = (zoom) => 256 * 2 ** zoom;

  class LiveMap {
    constructor(figure) {
      this.figure = figure;
      this.svg = figure.querySelector(".map-view");
      this.settings = JSON.parse(figure.dataset.map);
      this.take();
      this.view = this.scene.view;
      figure.classList.add("live");
      this.svg.tabIndex = 0;
      new ResizeObserver(() => this.resized()).observe(this.svg.parentElement);
      this.resized();
      this.followButtons();
      this.followMouse();
      this.followFingers();
    }

    take() {
      this.group = this.svg.querySelector(".scene");
      this.scene = JSON.parse(this.group.dataset.scene);
      this.timed = [...this.group.querySelectorAll("[data-since], [data-until]")];
      this.drawnAt = null;
    }

    resized() {
      const { width, height } = this.svg.getBoundingClientRect();
      if (!width) return;
      this.size = [width, height];
      this.taken = null;
      this.svg.setAttribute("viewBox", [-width / 2, -height / 2, width, height]);
      this.svg.querySelector(".ruler").style.translate = `${12 - width / 2}px ${height / 2 - 12}px`;
      const { home } = this.settings; // until it is moved, it fits this box in any window
      this.show(home && !this.isMoved ? this.fitting(home) : this.view);
    }

    fitting([left, top, right, bottom]) {
      const scale = Math.min(this.size[0] / (right - left), this.size[1] / (bottom - top));
      return [Math.log2((this.settings.padding * scale) / 256), (left + right) / 2, (top + bottom) / 2];
    }

    // Not past a pole and, with no server to ask, not past the scene.
    held([zoom, x, y]) {
      const [left, top, right, bottom] = this.settings.source ? [-Infinity, 0, Infinity, 1] : this.scene.reach;
      const [least, most] = this.settings.zooms;
      const [width, height] = this.size;
      const scale = right - left < 0.999 ? width / (right - left) : Math.min(width, this.settings.squatness * height);
      zoom = clamp(zoom, Math.max(least, Math.log2(scale / 256)), most);
      const [across, down] = this.size.map((pixels) => pixels / 2 / scaleAt(zoom));
      const within = (value, least, most) => (least < most ? clamp(value, least, most) : (least + most) / 2);
      x -= Math.round(x - this.scene.view[1]) * Boolean(this.settings.source);
      return [zoom, within(x, left + across, right - across), within(y, top + down, bottom - down)];
    }

    show(view) {
      this.view = this.held(view);
      const [zoom, x, y] = this.view;
      const [ownZoom, ownX, ownY] = this.scene.view;
      const closer = zoom - ownZoom;
      const scale = scaleAt(zoom);
      this.group.setAttribute("transform", `translate(${(ownX - x) * scale} ${(ownY - y) * scale}) scale(${2 ** closer})`);
      if (closer !== this.drawnAt) {
        this.drawnAt = closer;
        this.group.style.setProperty("--shrink", 2 ** -closer);
        for (const element of this.timed) {
          const { since = -Infinity, until = Infinity } = element.dataset;
          const isShown = +since <= closer + 0.005 && closer < +until;
          element.setAttribute("display", isShown ? "inline" : "none");
        }
      }
      this.measure((this.settings.equator * Math.cos(latitude(y))) / scale);
      clearTimeout(this.timer);
      if (this.settings.source) this.timer = setTimeout(() => this.settle(), 140);
    }

    measure(kilometresEach) {
      const power = 10 ** Math.floor(Math.log10(100 * kilometresEach));
      const far = power * [5, 3, 2, 1].find((step) => step === 1 || step * power <= 100 * kilometresEach);
      const [bar, label] = this.svg.querySelector(".ruler").children;
      bar.setAttribute("d", `M0 -5V0h${far / kilometresEach}v-5`);
      label.textContent = far >= 1 ? `${far.toLocaleString("en")} km` : `${Math.round(far * 1000)} m`;
    }

    // Zoom about a point of the frame, and then move by some pixels.
    move(closer, right = 0, down = 0, about = [0, 0]) {
      const [zoom, x, y] = this.view;
      const [next] = this.held([zoom + closer, x, y]);
      const [before, after] = [scaleAt(zoom), scaleAt(next)];
      const shifted = (middle, pixels, by) => middle + pixels / before - (pixels - by) / after;
      this.isMoved = true;
      this.show([next, shifted(x, about[0], right), shifted(y, about[1], down)]);
    }

    get spelled() {
      const [zoom, x, y] = this.view;
      const degrees = [(latitude(y) * 180) / Math.PI, (x - Math.floor(x)) * 360 - 180];
      return [zoom.toFixed(2), ...degrees.map((value) => value.toFixed(4))].join();
    }

    get isCovered() {
      const [zoom, x, y] = this.view;
      const [left, top, right, bottom] = this.scene.reach;
      const [across, down] = this.size.map((pixels) => pixels / 2 / scaleAt(zoom));
      const isInside = Math.abs(x - (left + right) / 2) <= Math.max((right - left) / 2 - across, 0.02 * across);
      return Math.abs(zoom - this.scene.view[0]) < 0.25 && isInside && top <= Math.max(y - down, 0) && Math.min(y + down, 1) <= bottom;
    }

    async settle() {
      if (this.isMoved) this.remember();
      this.request?.abort();
      if (this.isHeld || this.isCovered || this.taken === this.spelled) return;
      const asked = this.spelled;
      const { signal } = (this.request = new AbortController());
      const frame = this.size.map((pixels) => clamp(Math.round(pixels), 100, 1999)).join("x");
      try {
        const response = await fetch(`${this.settings.source}&view=${asked}&frame=${frame}`, { signal });
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        if (this.isHeld) return; // fingers are lost with the element that they touch
        if (!page.querySelector(".scene")) throw new Error(response.statusText);
        for (const part of [".scene", ".map-key", ".map-notes"]) this.figure.querySelector(part).replaceWith(page.querySelector(part));
        this.taken = asked;
        this.take();
        this.show(this.view);
      } catch {
        if (!signal.aborted) this.hint("The server did not send this part of the map");
      }
    }

    // In the address, and in the forms and links that lead to the same map.
    remember() {
      const withView = (address) => {
        const url = new URL(address);
        url.searchParams.set("view", this.spelled);
        return url.href.replace(/view=[^&#]*/, (x) => x.replaceAll("%2C", ","));
      };
      history.replaceState(history.state, "", withView(location.href));
      for (const link of this.figure.querySelectorAll("[data-keeps-view]")) link.href = withView(link.href);
      for (const form of document.querySelectorAll(`form[action="${location.pathname}"]`)) {
        const field = form.elements.view ?? form.appendChild(document.createElement("input"));
        Object.assign(field, { type: "hidden", name: "view", value: this.spelled });
      }
    }

    hint(words) {
      const hint = this.figure.querySelector(".map-hint");
      hint.textContent = words;
      for (const animation of hint.getAnimations()) animation.cancel();
      hint.animate({ opacity: [0.9, 0.9, 0], offset: [0, 0.8] }, 1600);
    }

    press(name) {
      if (name === "all") {
        this.isMoved = true;
        return this.show(this.fitting(this.settings.whole));
      }
      const [closer, right, down] = this.settings.moves[name];
      this.move(closer, right * this.size[0], down * this.size[1]);
    }

    within({ clientX, clientY }) {
      const { left, top, width, height } = this.svg.getBoundingClientRect();
      return [clientX - left - width / 2, clientY - top - height / 2];
    }

    followButtons() {
      for (const button of this.figure.querySelectorAll("[data-move]")) {
        button.addEventListener("click", (event) => {
          event.preventDefault();
          this.press(button.dataset.move);
        });
      }
      this.svg.parentElement.addEventListener("keydown", (event) => {
        if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        this.press(KEYS[event.key]);
      });
    }

    // The wheel alone scrolls the page. A trackpad's pinch comes as the wheel with Ctrl.
    followMouse() {
      const { svg } = this;
      let last = null;
      svg.addEventListener("wheel", (event) => {
        if (!event.ctrlKey && !event.metaKey) return this.hint("Hold Ctrl or ⌘ and scroll to zoom");
        event.preventDefault();
        this.move(clamp(-event.deltaY * (event.deltaMode ? 0.2 : 0.015), -0.6, 0.6), 0, 0, this.within(event));
      }, { passive: false });
      svg.addEventListener("dblclick", (event) => this.move(event.shiftKey ? -1 : 1, 0, 0, this.within(event)));
      svg.addEventListener("dragstart", (event) => event.preventDefault());
      svg.addEventListener("pointerdown", (event) => {
        last = event.pointerType !== "touch" && event.button === 0 ? this.within(event) : null;
      });
      svg.addEventListener("pointermove", (event) => {
        if (!last || !event.buttons) return;
        const [x, y] = this.within(event);
        if (!svg.hasPointerCapture(event.pointerId) && Math.hypot(x - last[0], y - last[1]) < 4) return;
        svg.setPointerCapture(event.pointerId); // so the drag ends in no click on a mark
        svg.classList.add("dragged");
        this.move(0, last[0] - x, last[1] - y);
        last = [x, y];
      });
      svg.addEventListener("pointerup", () => {
        last = null;
        setTimeout(() => svg.classList.remove("dragged"));
      });
      svg.addEventListener("click", (event) => svg.classList.contains("dragged") && event.preventDefault());
    }

    // One finger scrolls the page, and two move the map.
    followFingers() {
      let last = null;
      const grip = ({ touches }) => {
        if (touches.length !== 2) return null;
        const [[x, y], [otherX, otherY]] = [...touches].map((touch) => this.within(touch));
        return [(x + otherX) / 2, (y + otherY) / 2, Math.hypot(x - otherX, y - otherY) || 1];
      };
      const changed = (event) => {
        this.isHeld = Boolean((last = grip(event)));
        if (last && event.cancelable) event.preventDefault();
        if (!last && event.type !== "touchstart") this.show(this.view);
      };
      for (const type of ["touchstart", "touchend", "touchcancel"]) this.svg.addEventListener(type, changed, { passive: false });
      this.svg.addEventListener("touchmove", (event) => {
        const now = grip(event);
        if (!now || !last) return this.hint("Use two fingers to move the map");
        if (event.cancelable) event.preventDefault();
        this.move(Math.log2(now[2] / last[2]), last[0] - now[0], last[1] - now[1], last);
        last = now;
      }, { passive: false });
    }
  }

  // Cards arrive one by one, and a map is whole once its last child has.
  const start = () => {
    for (const end of document.querySelectorAll(".map:not(.live) > .map-notes")) new LiveMap(end.parentElement);
  };
  const arrivals = new MutationObserver(start);
  arrivals.observe(document, { childList: true, subtree: true });
  addEventListener("load", () => arrivals.disconnect());
  start();
}
