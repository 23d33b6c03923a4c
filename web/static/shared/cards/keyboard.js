// A page of cards is laid out like the keyboard: each card has the key in its place.
const LEGENDS = [..."1234567890QWERTYUIOPASDFGHJKL;ZXCVBNM,./"];
const PUNCTUATION = { ";": "Semicolon", ",": "Comma", ".": "Period", "/": "Slash" };
export const CODES = LEGENDS.map((key) => PUNCTUATION[key] ?? (/\d/.test(key) ? `Digit${key}` : `Key${key}`));

const layout = await navigator.keyboard?.getLayoutMap().catch(() => null);
export const legendOf = (code, index) => (index >= 10 && layout?.get(code)?.toUpperCase()) || LEGENDS[index];
export const plain = (event) => !event.shiftKey && !event.ctrlKey && !event.metaKey;
