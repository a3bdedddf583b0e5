// Small helpers for the document. Text is only ever set as text, so nothing in a module can become markup.

export function element<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) {
    throw new Error(`the page has no ${kind.name} with the id ${id}`);
  }
  return found;
}

/** Keeps the choice if the labels are the same as before. */
export function offer(select: HTMLSelectElement, labels: string[]): void {
  const isSame = select.length === labels.length && labels.every((label, index) => select.item(index)?.value === label);
  if (!isSame) {
    select.replaceChildren(...labels.map((label) => new Option(label, label)));
  }
}

/** Fills a tab list. As is usual, it is one stop for the Tab key, and the arrow keys move within it. */
export function createTabs(
  list: HTMLElement,
  panel: HTMLElement,
  titles: string[],
  onSelect: (index: number) => void,
): void {
  const tabs = titles.map((title, index) => {
    const tab = Object.assign(document.createElement("button"), {
      id: `tab-${index}`,
      role: "tab",
      textContent: title,
    });
    tab.setAttribute("aria-controls", panel.id);
    tab.onclick = () => select(index);
    tab.onkeydown = (event) => {
      const moves: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
      const destination = moves[event.key];
      if (destination !== undefined) {
        event.preventDefault();
        const next = (destination + titles.length) % titles.length;
        select(next);
        tabs[next]?.focus();
      }
    };
    return tab;
  });

  function select(chosen: number): void {
    for (const [index, tab] of tabs.entries()) {
      tab.ariaSelected = String(index === chosen);
      tab.tabIndex = index === chosen ? 0 : -1;
    }
    panel.setAttribute("aria-labelledby", `tab-${chosen}`);
    onSelect(chosen);
  }

  list.replaceChildren(...tabs);
  select(0);
}
