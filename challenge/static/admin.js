// The box in a list's header ticks every row.
document.querySelector("#action-toggle")?.addEventListener("change", ({ target }) => {
  for (const box of document.querySelectorAll(".action-select")) box.checked = target.checked;
});

// A slow form says what it is doing, and is not sent twice. Polling may have replaced the form.
function setBusy(form, isBusy) {
  const button = form.querySelector("button");
  button.dataset.label ??= button.textContent;
  button.disabled = isBusy;
  button.textContent = isBusy ? form.dataset.busy : button.dataset.label;
}

document.addEventListener("submit", ({ target }) => {
  if (target.dataset.busy) setBusy(target, true);
});
window.addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[data-busy]")) setBusy(form, false);
});
