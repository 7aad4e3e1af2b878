// Zooms a drawn network, and picks out an account's ties. A larger drawing simply scrolls in its box.
"use strict";
{
  const MOST_ZOOM = 16;
  const LEAST_DRAG = 4; // pixels
  const within = ({ target }, selector) => target.closest?.(`.graph ${selector}`);

  addEventListener("click", (event) => {
    const button = within(event, ".zoom button");
    if (!button) return;
    const graph = button.closest(".graph");
    const stage = graph.querySelector(".stage");
    const before = Number(graph.style.getPropertyValue("--zoom") || 1);
    const after = Math.min(Math.max(before * button.dataset.by, 1), MOST_ZOOM);
    // As shares of the drawing: on a phone its box grows taller with it.
    const middle = [
      (stage.scrollLeft + stage.clientWidth / 2) / stage.scrollWidth,
      (stage.scrollTop + stage.clientHeight / 2) / stage.scrollHeight,
    ];
    graph.style.setProperty("--zoom", after);
    graph.classList.toggle("zoomed", after > 1);
    const [x, y] = [middle[0] * stage.scrollWidth, middle[1] * stage.scrollHeight];
    stage.scrollTo(x - stage.clientWidth / 2, y - stage.clientHeight / 2);
  });

  // Fingers and the arrow keys scroll it by themselves.
  let dragged = 0;
  addEventListener("pointerdown", () => (dragged = 0));
  addEventListener("dragstart", (event) => within(event, ".stage") && event.preventDefault());
  addEventListener("click", (event) => dragged > LEAST_DRAG && within(event, ".stage") && event.preventDefault());
  addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch" || event.buttons !== 1 || !within(event, ".stage")) return;
    within(event, ".stage").scrollBy(-event.movementX, -event.movementY);
    dragged += Math.hypot(event.movementX, event.movementY);
  });

  addEventListener("pointerover", (event) => {
    const node = within(event, "svg > a");
    const graph = node?.closest(".graph") ?? document.querySelector(".graph.pointed");
    graph?.classList.toggle("pointed", Boolean(node));
    graph?.querySelector(".own").removeAttribute("d");
    if (!node) return;
    const [nodes, labels] = ["svg > a", ".drawing > bdi"].map((selector) => [...graph.querySelectorAll(selector)]);
    const own = nodes.indexOf(node);
    const ties = JSON.parse(node.parentNode.dataset.ties).filter((ends) => ends.includes(own));
    const near = new Set([own, ...ties.flat()]);
    for (const each of [nodes, labels]) each.forEach((one, at) => one.classList.toggle("near", near.has(at)));
    labels.forEach((label, at) => label.classList.toggle("pointed-at", at === own));
    const middleOf = (at) => ["cx", "cy"].map((name) => nodes[at].firstChild.getAttribute(name));
    graph.querySelector(".own").setAttribute("d", ties.map((ends) => `M${ends.map(middleOf)}`).join(""));
  });
}
