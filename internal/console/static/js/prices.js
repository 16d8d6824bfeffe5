// Shows what is billed beside text, and how far the prices can be trusted.
import { readOutline, report } from "./api.js";
import { count, plural } from "./format.js";
import { card, facts } from "./widgets.js";

/** @type {[keyof Extras, string][]} */
const names = [
  ["audio_input_tokens", "Audio tokens in"],
  ["image_input_tokens", "Image tokens in"],
  ["audio_output_tokens", "Audio tokens out"],
  ["image_output_tokens", "Image tokens out"],
  ["web_searches", "Web searches"],
  ["file_searches", "File searches"],
  ["code_sessions", "Code sessions"],
  ["images", "Images"],
  ["audio_ms", "Audio (ms)"],
  ["characters", "Characters"],
  ["searches", "Rerank searches"],
];

/** @type {(used: Extras) => [string, string][]} */
export const extras = (used) => names.filter(([field]) => used[field]).map(([field, name]) => [name, count(used[field] ?? 0)]);

/**
 * @param {Record<string, string>} filter
 * @param {boolean} anyUnpriced Whether some request within the filter has no cost.
 */
export async function priceCard(filter, anyUnpriced) {
  const [{ prices }, models] = await Promise.all([readOutline(), anyUnpriced ? report({ ...filter, by: "model" }) : []]);
  const called = models.filter((model) => model.unpriced_requests > 0).map((model) => model.group);
  return card("Prices", facts([
    ["Catalogue of", `${prices.date}, ${plural(prices.age_days, "day")} old`],
    ["Configured without a price", prices.unpriced.join(", ")],
    ["Called without a price", called.join(", ")],
  ]));
}
