// The files that a user chose or dropped, each with the folders that it lies in.

const PICTURE_ENDINGS = ["jpg", "jpeg", "jpe", "jfif", "mpo", "png", "webp", "avif", "heic", "heif", "hif", "tif", "tiff", "bmp", "gif", "pgm", "ppm", "pbm", "pnm"];
// Not image/* alone: some systems know no type for some of these.
export const ACCEPTED = ["image/*", ...PICTURE_ENDINGS.map((ending) => `.${ending}`)].join();

/** `where` is its path from the chosen folder on, and `folders` the folders on that path. */
export const located = (file, where = file.webkitRelativePath || file.name) => ({ file, where, folders: where.split("/").slice(0, -1) });

/** Call it within the event, since a browser then takes the items back. */
export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...files].map((file) => located(file));
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry) {
  const ask = (from, method) => new Promise((resolve, reject) => from[method](resolve, reject));
  if (entry.isFile) return [located(await ask(entry, "file"), entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await ask(reader, "readEntries")).length; ) entries.push(...some);
  return (await Promise.all(entries.map(filesIn))).flat();
}

/** In order, and without what else a folder holds. A file that was chosen by itself always stays. */
export function photosAmong(files) {
  const isPhoto = ({ file, folders }) => {
    const isHidden = [...folders.slice(1), file.name].some((name) => name.startsWith("."));
    const ending = file.name.match(/\.([^.]*)$/)?.[1].toLowerCase();
    return !folders.length || (!isHidden && (!ending || PICTURE_ENDINGS.includes(ending) || file.type.startsWith("image/")));
  };
  return files.filter(isPhoto).sort((a, b) => a.where.localeCompare(b.where, undefined, { numeric: true }));
}
