// Evaluates to a pagetest.View of the open page.
(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const faults = new Set();
  all("details").forEach((d) => (d.open = true));

  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.add(`the page overflows to ${root.scrollWidth} px`);

  const known = /^(main|h[123]|p|pre|strong|div|details|summary|figure|figcaption|img|ul|li|i|table|thead|tbody|tr|th|td|svg|g|path|text)$/;
  for (const e of all("body *")) {
    const scripted = e.getAttributeNames().some((name) => name.startsWith("on"));
    if (!known.test(e.localName) || e.id || scripted) faults.add(`markup was injected: <${e.localName}>`);
  }
  for (const e of all("[src], [href]")) {
    const address = e.getAttribute("src") ?? e.getAttribute("href");
    if (!address.startsWith("data:")) faults.add(`it refers to ${address}`);
  }
  if (all("img").some((image) => !image.naturalWidth)) faults.add("an image is broken");
  if (all("path").some((path) => /NaN|Inf/.test(path.getAttribute("d")))) faults.add("a chart has a point that is not finite");

  for (const text of all("svg text")) {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    const scale = frame.width / text.ownerSVGElement.viewBox.baseVal.width;
    if (parseFloat(getComputedStyle(text).fontSize) * scale < 8) faults.add("chart text is under 8 px");
    if (box.left < frame.left - 2 || box.right > frame.right + 2) faults.add(`chart text is cut off: ${text.textContent}`);
  }
  return { Text: document.body.innerText, Charts: all("svg").length, Images: all("img").length, Faults: [...faults] };
})();
