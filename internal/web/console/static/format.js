// Numbers and times as people read them.

export const number = (n) => n.toLocaleString("en-US");
export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (part, whole) => (part > 0 && part < whole / 100 ? "<1%" : Math.floor((100 * part) / (whole || 1)) + "%");
export const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);

// bytes counts in powers of 1024, as the shell does.
export function bytes(n) {
  let power = 0;
  for (; n >= 1000 && power < 6; power++) n /= 1024;
  return `${Number(n.toFixed(power === 0 || n >= 100 ? 0 : 1))} ${["B", "KB", "MB", "GB", "TB", "PB", "EB"][power]}`;
}

export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (seconds < 60) return `${Number((ms / 1000).toFixed(seconds < 10 ? 1 : 0))} s`;
  const pair = (large, small, unit) => (small ? `${large} ${small} ${unit}` : large);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return pair(`${minutes} min`, seconds % 60, "s");
  return hours < 24 ? pair(`${hours} h`, minutes % 60, "min") : pair(counted(Math.floor(hours / 24), "day"), hours % 24, "h");
}

// time is in the browser's zone, in the shell's layout.
export function time(ms) {
  const date = new Date(ms);
  const two = (n) => String(n).padStart(2, "0");
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())} ${two(date.getHours())}:${two(date.getMinutes())}`;
}
