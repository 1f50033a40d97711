// Lays the page out for printing, and puts it back afterwards. A browser draws no frame in between, so all is done at once.

let undoPaper = null;

function layOutForPaper() {
  if (undoPaper) return;

  const root = document.documentElement;
  const { theme } = root.dataset;
  const restorers = [...document.querySelectorAll("button.more")].map((button) => button.showAll());

  // A stack in a table's cell would run to pages, so it prints only if the reader has opened it.
  const closed = [...document.querySelectorAll("details:not([open], td *)")];
  function switchTo(paper) {
    closed.forEach((each) => (each.open = paper));
    root.classList.toggle("paper", paper);
    root.dataset.theme = paper ? "light" : theme;
    ["layoutchange", "themechange"].forEach((name) => document.dispatchEvent(new Event(name)));
  }
  switchTo(true);
  undoPaper = () => {
    restorers.forEach((restore) => restore());
    switchTo(false);
    undoPaper = null;
  };
}

addEventListener("beforeprint", layOutForPaper);
addEventListener("afterprint", () => undoPaper?.());
