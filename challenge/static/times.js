// The server writes times in UTC. This rewrites them in the reader's zone, or as "3 hours ago".

const absolute = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric",
  hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
const relative = new Intl.RelativeTimeFormat("en-GB");
const UNITS = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600]];

function fromNow(date) {
  const seconds = (date - Date.now()) / 1000;
  if (Math.abs(seconds) < 60) return seconds > 5 ? "in under a minute" : "just now";
  // Rounding towards zero never promises more time than is left before a deadline.
  const [unit, length] = UNITS.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["minute", 60];
  return relative.format(Math.trunc(seconds / length), unit);
}

function rewriteTimes() {
  for (const time of document.querySelectorAll("time[data-style]")) {
    const date = new Date(time.dateTime);
    const isRelative = time.dataset.style === "relative";
    time.textContent = isRelative ? fromNow(date) : absolute.format(date);
    time.title = isRelative ? absolute.format(date) : date.toUTCString();
  }
}

rewriteTimes();
setInterval(rewriteTimes, 30000);
document.addEventListener("htmx:afterSwap", rewriteTimes);
