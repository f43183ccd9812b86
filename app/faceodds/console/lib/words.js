// Numbers and codes in plain words.

const LOCALE = "en";
// No test set is large enough to vouch for a rarer error than this.
export const RAREST = 1e-9;

const QUALITY_FAULTS = { turned_away: "turned away", cut_off: "cut off" };

const REASONS = {
  not_alike: "Not alike enough: a stranger could look as close.",
  shared_traits: "Faces this young, covered or poorly taken all look alike. A clearer or later photo may help.",
  poor_quality: "A face is too poor to judge. Try a better photo.",
  suspended: "That person is suspended.",
  different_people: "The camera may have seen more than one person. Try again.",
  empty_gallery: "Nobody is enrolled in this gallery.",
};

const TERMS = [
  [/^cosine of (.*)/, "Angle between the faces, in $1"],
  [/^liu of (.*)/, "Angle and distance between the faces, in $1"],
  [/^gap along discriminant (.*)/, "Difference in feature $1"],
  [/^projection (.*)/, "Difference along learned direction $1"],
  [/^(lower|higher) (.*)/, "$2, the $1 of the two"],
];
const CUES = {
  length: "strength of the features",
  log_size: "size of the face",
  yaw: "turn of the head",
  pitch: "tilt of the head",
  cut_off: "share that is cut off",
  confidence: "clearness as a face",
  blockiness: "compression",
};

export const whyNoMatch = ({ reason }) => REASONS[reason];

export const number = (value) => value.toLocaleString(LOCALE);

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const headcount = (value) => count(value, "person", "people");

export const signed = (value) =>
  value.toLocaleString(LOCALE, { signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const significant = (value) => value.toLocaleString(LOCALE, { maximumSignificantDigits: 3 });

export const roughly = (value) => value.toLocaleString(LOCALE, { maximumSignificantDigits: 2 });

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function oneIn(rate) {
  if (rate < RAREST) return "under 1 in a billion";
  if (rate > 0.5) return `${Math.round(100 * rate)} in 100`;
  const style = { maximumSignificantDigits: 2, roundingMode: "floor" };
  if (rate <= 1e-6) Object.assign(style, { notation: "compact", compactDisplay: "long" });
  return `1 in ${Math.round(1 / rate).toLocaleString(LOCALE, style)}`;
}

/** Only for a match: anybody else's numbers must not read as a verdict. */
export function certainty({ probability }) {
  if (probability >= 0.999) return "Almost certain";
  if (probability >= 0.98) return "Very likely";
  return probability >= 0.8 ? "Likely" : "Uncertain";
}

export function strangerRisk({ false_match_rate: rate, extrapolated }) {
  const chance = rate > 0.5 ? "better than even" : oneIn(rate);
  return `Chance that a stranger would look this alike: ${chance}${extrapolated ? " (estimated)" : ""}.`;
}

export const faults = (quality) =>
  (quality?.reasons ?? []).map((reason) => QUALITY_FAULTS[reason] ?? reason).join(", ");

/** The name of one of a score's terms, from the model's own. */
export function termTitle(name) {
  const [pattern, title] = TERMS.find(([its]) => its.test(name)) ?? [];
  const words = (pattern ? name.replace(pattern, title) : name).replace("discriminants", "features").replace(/\w+/g, (word) => CUES[word] ?? word).replaceAll("_", " ");
  return words[0].toUpperCase() + words.slice(1);
}
