// What the other scripts share.
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A button that is `disabled` loses the focus, so one with nothing to do only says so.
const dim = (button, isDim) => button.setAttribute("aria-disabled", isDim);

// Whether a key is ours: it is no shortcut of the browser's, and is not scrolling a wide block.
function isFreeKey(event) {
  const { target } = event;
  const scrolls = target.matches(".layout, dd") && target.scrollWidth > target.clientWidth;
  return !(scrolls || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey);
}

// The last of these elements to start above the upper third of the window, or else the first.
function indexInView(elements) {
  const isPassed = (element) => element.offsetParent && element.getBoundingClientRect().top < innerHeight / 3;
  return Math.max(0, elements.findLastIndex(isPassed));
}
