// Pages are whole without this script. It adds the charts and a few comforts.
"use strict";

function drawChart(element) {
  const points = JSON.parse(element.dataset.points); // period, posts, link
  const colour = (name) => getComputedStyle(element).getPropertyValue(name).trim();
  const bars = {
    type: "bar",
    x: points.map(([period]) => period.slice(0, 19)), // on the zone's own clock
    y: points.map(([, posts]) => posts),
    marker: { color: colour("--mark") },
    hovertemplate: "%{x}<br><b>%{y:,} posts</b><extra></extra>",
  };
  const layout = {
    margin: { l: 8, r: 8, t: 8, b: 8 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("--soft") },
    hoverlabel: { bgcolor: colour("--ink"), bordercolor: colour("--ink"), font: { color: colour("--card") } },
    hovermode: "x",
    bargap: 0.22,
    barcornerradius: 2,
    xaxis: { type: points.length > 1 ? "date" : "category", automargin: true, fixedrange: true, ticklabelstandoff: 6 },
    yaxis: { gridcolor: colour("--line"), zerolinecolor: colour("--line"), automargin: true, fixedrange: true, nticks: 5, ticklabelstandoff: 6 },
  };
  Plotly.newPlot(element, [bars], layout, { displayModeBar: false, responsive: true });
  element.on("plotly_click", (event) => {
    const link = points[event.points[0].pointIndex][2];
    if (link) location.assign(link);
  });
}

const drawCharts = () => document.querySelectorAll(".plot").forEach(drawChart);

// A month is the viewer's month unless the address names a zone.
function withOwnZone(address) {
  const url = new URL(address);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (url.pathname === "/trends" && !url.searchParams.get("tz") && zone !== "UTC") {
    url.searchParams.set("tz", zone);
  }
  return url.href;
}

addEventListener("DOMContentLoaded", () => {
  if (withOwnZone(location.href) !== location.href) location.replace(withOwnZone(location.href));
  for (const link of document.querySelectorAll(".top a")) link.href = withOwnZone(link.href);
  drawCharts();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);

// Empty fields stay out of the address.
addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);

// A first question on a large store takes a while.
addEventListener("beforeunload", () => document.body.classList.add("leaving"));
addEventListener("pageshow", () => document.body.classList.remove("leaving"));
