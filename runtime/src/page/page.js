// @ts-check
const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const count = /** @type {HTMLOutputElement} */ (document.querySelector("output"));
const sections = [...document.querySelectorAll("section")].map((section) => ({
  section,
  tools: [...section.querySelectorAll("article")].map((article) => ({
    article,
    text: (article.textContent ?? "").toLowerCase(),
  })),
}));

/** @returns {void} */
function filter() {
  const words = input.value.toLowerCase().split(/\s+/);
  let shown = 0;
  let total = 0;
  for (const { section, tools } of sections) {
    const before = shown;
    for (const { article, text } of tools) {
      article.hidden = !words.every((word) => text.includes(word));
      shown += article.hidden ? 0 : 1;
    }
    section.hidden = shown === before;
    total += tools.length;
  }
  count.value = `${shown} of ${total}`;
}

input.addEventListener("input", filter);
filter();
