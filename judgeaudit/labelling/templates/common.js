// Defines the data and helpers that every part of the page uses.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { criteria } = data;

// A step is one criterion of one answer, counted through the whole sheet.
const rowOf = (step) => Math.floor(step / criteria.length);
const criterionOf = (step) => criteria[step % criteria.length];
const stepsOf = (row) => criteria.map((_, number) => row * criteria.length + number);
const upTo = (end) => [...Array(end).keys()];
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const wordFor = (criterion, label) => criterion.choices.find((each) => each.label === label)?.shown ?? label;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function button(children, onclick) {
  const made = Object.assign(element("button"), { onclick });
  made.append(...children);
  return made;
}

// The text is left alone when it is the same, or a screen reader would announce it again.
function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function showIfAny(id, text) {
  setText(id, text);
  $(id).hidden = !text;
}

function say(text, { warning = false } = {}) {
  $("status").textContent = text;
  $("status").classList.toggle("warning", warning);
}

const warn = (text) => say(text, { warning: true });
