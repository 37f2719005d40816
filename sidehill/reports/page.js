// Draws each embedded figure, and keeps the linked ones on one x range.
(async () => {
  const AROUND = 5; // either side of a chosen x
  const touch = matchMedia("(pointer: coarse)").matches;
  const linked = [];
  let whole, shown;

  function show(range) {
    if (String(range) === String(shown)) return;
    shown = [...range];
    document.body.classList.toggle("zoomed", String(shown) !== String(whole));
    for (const plot of linked) Plotly.relayout(plot, { "xaxis.range": [...shown] });
  }

  for (const plot of document.querySelectorAll(".plot")) {
    const { data, layout } = JSON.parse(plot.firstElementChild.textContent);
    const isLinked = plot.classList.contains("linked");
    if (touch) layout.dragmode = false; // a finger has to be able to scroll the page
    if (plot.clientWidth < 500) layout.xaxis.nticks = isLinked ? 5 : 3;
    await Plotly.newPlot(plot, data, layout, {
      responsive: true,
      displaylogo: false,
      showTips: false,
      doubleClick: "reset",
      displayModeBar: !isLinked,
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]],
    });
    if (isLinked) {
      whole ??= shown = [...plot.layout.xaxis.range];
      linked.push(plot);
      plot.on("plotly_relayout", () => show(plot.layout.xaxis.range));
    }
    await new Promise((resume) => setTimeout(resume)); // let the browser paint
  }

  document.getElementById("whole")?.addEventListener("click", () => show(whole));
  for (const button of document.querySelectorAll("[data-x]")) {
    button.addEventListener("click", () => {
      const x = Number(button.dataset.x);
      show([x - AROUND, x + AROUND]);
      linked[0]?.closest(".card").scrollIntoView();
    });
  }
  document.body.dataset.drawn = "true";
})();
