// Shows an image beside its text, and enlarged in a dialog.
const ZOOM_STEP = 1.5;
const MOST_ZOOM_STEPS = 6;
const MOST_STRETCH = 4; // an icon that filled the screen would be a blur
let zoomSteps = 0;

function figure(marker, _, all) {
  const made = element("figure");
  const image = Object.assign(element("img"), { src: work.images[marker], alt: marker, onload: markCutTexts });
  const hint = element("span");
  hint.append(element("kbd", "I"), " Enlarge", all.length > 1 ? ` ${marker}` : "");
  made.append(button([hint, image], () => enlarge(image)));
  return made;
}

// The answer's other images come too, so that the rater can compare them by scrolling.
function enlarge(chosen) {
  const images = [...$("texts").querySelectorAll("img")];
  if (!images.length) return warn("This answer has no image.");
  const enlarged = ({ src, alt, naturalWidth }, number) => {
    const made = element("figure");
    const image = Object.assign(element("img"), { src, alt });
    image.style.setProperty("--most", `${naturalWidth * MOST_STRETCH}px`);
    made.append(element("figcaption", `${images[number].closest("section").firstChild.firstChild.textContent}: ${alt}`), image);
    return made;
  };
  $("enlarged").replaceChildren(...images.map(enlarged));
  zoomBy(-zoomSteps);
  $("zoom").showModal();
  $("enlarged").scrollTo(0, 0);
  $("enlarged").children[images.indexOf(chosen)]?.scrollIntoView();
  $("enlarged").focus();
}

// What is at the top left of the pane stays there.
function zoomBy(steps) {
  const pane = $("enlarged");
  const [left, top] = [pane.scrollLeft / pane.scrollWidth, pane.scrollTop / pane.scrollHeight];
  zoomSteps = Math.max(-MOST_ZOOM_STEPS, Math.min(zoomSteps + steps, MOST_ZOOM_STEPS));
  pane.style.setProperty("--zoom", ZOOM_STEP ** zoomSteps);
  pane.scrollTo(left * pane.scrollWidth, top * pane.scrollHeight);
}

function zoomByKey({ key, ctrlKey, metaKey }) {
  // The keys that scroll go to the image, even from one of the buttons.
  if (/^(Arrow|Page)/.test(key)) $("enlarged").focus();
  const steps = { "+": 1, "=": 1, "-": -1 }[key];
  if (steps && !ctrlKey && !metaKey) zoomBy(steps);
}
