// Writes numbers and times for people.

/** @param {Intl.NumberFormatOptions} options */
function numbers(options) {
  const format = new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options });
  return (/** @type {number} */ n) => format.format(n);
}

export const count = numbers({ maximumFractionDigits: 0 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 1 });
const cents = numbers({ style: "currency", currency: "USD" });
const fractions = numbers({ style: "currency", currency: "USD", maximumSignificantDigits: 3 });

/**
 * Sums of floats leave dust below the ledger's unit.
 * @param {number} n
 */
export const withoutDust = (n) => Math.round(n * 1e9) / 1e9;

/**
 * Keeps three digits of a small amount, since one request often costs far less than a cent.
 * @param {Cost} usd
 */
export function money(usd) {
  if (usd === null) return "unknown";
  const exact = withoutDust(usd);
  const small = fractions(exact);
  return Math.abs(exact) < 0.1 && /\.\d\d/.test(small) ? small : cents(exact);
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return "–";
  if (ms < 1000) return `${compact(Math.round(ms * 100) / 100)} ms`;
  if (ms < 60_000) return `${compact(ms / 1000)} s`;
  return ms < 3_600_000 ? `${compact(ms / 60_000)} min` : `${compact(ms / 3_600_000)} h`;
}

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(sum: number, n: number) => number | null} */
export const mean = (sum, n) => (n ? sum / n : null);

/**
 * Times are in UTC, as the ledger's days and the budgets' periods are.
 * @param {Intl.DateTimeFormatOptions} options
 */
function times(options) {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", hourCycle: "h23", ...options });
  return (/** @type {string} */ time) => format.format(new Date(time));
}

export const day = times({ month: "short", day: "numeric" });
export const hour = times({ timeStyle: "short" });
export const minute = times({ dateStyle: "medium", timeStyle: "short" });
export const shortMinute = times({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
export const second = times({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" });
