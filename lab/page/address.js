// The part of the address after the #. It holds a lesson's link, or the chosen clip of an opened run.

/** As `clip=attack&decision=7`. */
export function addressOfClip(clip) {
  const [[kind, fields]] = Object.entries(clip);
  return String(new URLSearchParams({ clip: kind, ...fields }));
}

export function clipInAddress() {
  const { clip, ...fields } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return clip && { [clip]: Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, Number(value)])) };
}

export const linkInAddress = () => location.hash.slice(1) || undefined;

/** It adds nothing to the history, or one drag of a slider would fill that. */
export function setAddress(fragment) {
  history.replaceState(null, "", `#${fragment}`);
}
