// The box in a list's header ticks every row.
document.querySelector("#action-toggle")?.addEventListener("change", ({ target }) => {
  for (const box of document.querySelectorAll(".action-select")) box.checked = target.checked;
});

// A slow form says what it is doing, and is not sent twice.
for (const form of document.querySelectorAll("form[data-busy]")) {
  const button = form.querySelector("button");
  const label = button.textContent;
  const setBusy = (isBusy) => {
    button.disabled = isBusy;
    button.textContent = isBusy ? form.dataset.busy : label;
  };
  form.addEventListener("submit", () => setBusy(true));
  window.addEventListener("pageshow", () => setBusy(false));
}
