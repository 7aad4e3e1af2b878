// Pages are whole without this script. It keeps forms true to the address, and the address short.
"use strict";
{
  // A month is the viewer's month unless the address names a zone.
  const url = new URL(location.href);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ("ownZone" in document.documentElement.dataset && !url.searchParams.get("tz") && zone !== "UTC") {
    url.searchParams.set("tz", zone);
    location.replace(url);
  }

  addEventListener("formdata", ({ formData }) => {
    const filled = [...formData].filter(([, value]) => value !== "");
    for (const name of new Set(formData.keys())) formData.delete(name);
    for (const [name, value] of filled) formData.append(name, value);
  }, true);

  const closeMenus = (but) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === but;
  };
  addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));
  addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape") return;
    target.closest(".menu")?.querySelector("summary").focus();
    closeMenus();
  });

  // Back may show this page as it was left: with what was typed for the next one, or half sent.
  let isWhole = false;
  addEventListener("DOMContentLoaded", () => {
    isWhole = Boolean(document.querySelector(".end"));
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    if (!isWhole) location.reload();
    for (const form of document.querySelectorAll("form[autocomplete=off]")) form.reset();
    closeMenus();
  });

  // On a phone the navigation scrolls, and the present page may lie past its edge.
  new MutationObserver((_, observer) => {
    if (!document.querySelector("main")) return;
    observer.disconnect();
    const link = document.querySelector(".top [aria-current]");
    link?.parentNode.scrollTo(link.offsetLeft - (innerWidth - link.offsetWidth) / 2, 0);
  }).observe(document, { childList: true, subtree: true });
}
