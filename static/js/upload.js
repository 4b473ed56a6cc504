// Sends a form's files ahead in slices, resuming whatever the server already has.

import { Refusal, send } from "./dom.js";

const PARALLEL_FILES = 4;
const ATTEMPTS = 8;

const megabytes = (bytes) =>
  `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
const totalSize = (files) => files.reduce((sum, { file }) => sum + file.size, 0);

async function walk(entry) {
  if (entry.isFile)
    return [
      { path: entry.fullPath.slice(1), file: await new Promise((...done) => entry.file(...done)) },
    ];
  const reader = entry.createReader();
  const children = [];
  // A folder is handed over a hundred entries at a time.
  const nextBatch = () => new Promise((...done) => reader.readEntries(...done));
  for (let batch = await nextBatch(); batch.length; batch = await nextBatch())
    children.push(...batch);
  return (await Promise.all(children.map(walk))).flat();
}

// Equal for the same files chosen again. crypto.subtle is not there on plain HTTP.
function fingerprint(files) {
  let hash = 0n;
  for (const { path, file } of files) {
    for (const letter of `${path}/${file.size}/${file.lastModified}`) {
      hash = BigInt.asUintN(64, (hash ^ BigInt(letter.codePointAt(0))) * 0x100000001b3n);
    }
  }
  return hash.toString(16);
}

async function persistently(action) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (attempt === ATTEMPTS)
        throw new Error("The connection was lost. Send it again, and the upload resumes.");
      await new Promise((wake) => setTimeout(wake, Math.min(500 * 2 ** attempt, 20_000)));
    }
  }
}

async function upload(url, files, onProgress) {
  const description = new URLSearchParams({
    size: totalSize(files),
    count: files.length,
    fingerprint: fingerprint(files),
  });
  const { id, received, slice } = await persistently(() => send(url, "POST", description));
  const had = new Map(Object.entries(received));
  let sent = [...had.values()].reduce((sum, size) => sum + size, 0);
  const waiting = files.filter(({ path, file }) => had.get(path) !== file.size).values();
  const work = async () => {
    for (const { path, file } of waiting) {
      let offset = had.get(path) ?? 0;
      do {
        const part = file.slice(offset, offset + slice);
        await persistently(() =>
          send(`${url}${id}/?${new URLSearchParams({ path, offset })}`, "PUT", part),
        );
        offset += part.size;
        sent += part.size;
        onProgress(sent);
      } while (offset < file.size);
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_FILES }, work));
  return id;
}

function enhance(form) {
  const [drop, busy, error] = ["drop", "uploading", "error"].map((name) =>
    form.querySelector(`[data-${name}]`),
  );
  let files = [];
  const warnOnLeaving = (event) => event.preventDefault();

  function choose(chosen) {
    if (!chosen.length) return;
    files = chosen.sort((a, b) => (a.path < b.path ? -1 : 1));
    const what = files.length > 1 ? `${files.length.toLocaleString("en")} files` : files[0].path;
    form.querySelector("[data-chosen]").textContent = `${what}, ${megabytes(totalSize(files))}`;
    drop.classList.add("filled");
    const name = form.querySelector("[data-named-after-file]");
    if (name && !name.value) name.value = files[0].path.split("/")[0].replace(/(\.tar)?\.\w+$/, "");
  }

  drop.addEventListener("change", ({ target }) =>
    choose([...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }))),
  );
  drop.addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
  });
  drop.addEventListener("dragleave", () => drop.classList.remove("over"));
  drop.addEventListener("drop", async (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    const entries = [...event.dataTransfer.items]
      .map((item) => item.webkitGetAsEntry())
      .filter(Boolean);
    choose((await Promise.all(entries.map(walk))).flat());
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const size = totalSize(files);
    [error.hidden, busy.hidden, event.submitter.disabled] = [true, false, true];
    addEventListener("beforeunload", warnOnLeaving);
    try {
      if (!files.length) throw new Refusal("Choose a file first.");
      const values = new FormData(form);
      const id = await upload(form.dataset.upload, files, (sent) => {
        busy.querySelector("progress").value = sent / (size || 1);
        busy.querySelector("p").textContent = `Uploaded ${megabytes(sent)} of ${megabytes(size)}`;
      });
      values.set("upload", id);
      const { next } = await send(form.action, "POST", values);
      removeEventListener("beforeunload", warnOnLeaving);
      location.assign(next);
    } catch (problem) {
      removeEventListener("beforeunload", warnOnLeaving);
      error.textContent = problem.message;
      [error.hidden, busy.hidden, event.submitter.disabled] = [false, true, false];
    }
  });
  form.dataset.ready = "";
}

document.querySelectorAll("[data-upload]").forEach(enhance);
