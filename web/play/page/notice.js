// What stands in front of the game while there is none to play. All of it is set as text.

const element = (id) => document.getElementById(id);
const CHOICES = ["again", "save", "other", "demo"];

/** `state` is "loading", "joining" or "ended", and `choices` names the buttons to offer. */
export function showNotice(state, title, detail, choices = []) {
  document.body.dataset.state = state;
  element("title").textContent = title;
  element("detail").textContent = detail;
  for (const id of CHOICES) {
    element(id).hidden = !choices.includes(id);
  }
  element("choices").hidden = choices.length === 0;
  showProgress(undefined);
  element("notice").hidden = false;
}

export function showProgress(share) {
  element("progress").hidden = share === undefined;
  element("progress").value = share ?? 0;
}

export function hideNotice() {
  document.body.dataset.state = "playing";
  element("notice").hidden = true;
}
