// Appended to a report: uses it as a reader would, and leaves what it saw in the page.
{
  const find = (selector) => [...document.querySelectorAll(selector)];
  const shown = () => find("tbody tr").filter((row) => row.offsetHeight > 0);
  const column = (index) => shown().map((row) => row.cells[index].textContent);
  const heading = () => find("#layer-name")[0].textContent;
  const seen = { first: heading(), byRank: column(2), bars: find("#depth rect.share").length };

  const [box, ...bars] = find(".histogram").at(-1).querySelectorAll("rect");
  const width = (parts) =>
    Math.max(...parts.map((part) => part.getBoundingClientRect().right)) -
    Math.min(...parts.map((part) => part.getBoundingClientRect().left));
  seen.valuesInRange = width(bars) / width([box]);
  seen.channels = find(".channels").at(-1).querySelectorAll("rect.values").length;

  find("th button")[1].click();
  seen.byPlace = column(2);
  find("th button")[12].click();
  find("th button")[12].click();
  seen.byFallingStd = column(12).map(Number);
  find("#depth .target")[5].dispatchEvent(new MouseEvent("click"));
  seen.clickedInChart = heading();
  const filter = find("#filter")[0];
  filter.value = "<IMG";
  filter.dispatchEvent(new Event("input"));
  seen.filtered = column(2);
  shown()[0].click();
  seen.clickedInTable = heading();

  seen.injected = find("img, i").length + Number("injected" in window);
  seen.requests = performance.getEntriesByType("resource").length;
  seen.overflows = document.documentElement.scrollWidth > innerWidth;
  document.body.textContent = `seen:${encodeURIComponent(JSON.stringify(seen))}:`;
}
