// The server's routes.

const RELOAD_MS = 10000;

/** The server understood, and said no. */
export class Refusal extends Error {}
/** The server failed, and said why. Asking again may work. */
export class Fault extends Error {}

export const url = (path) => new URL(`../../${path}`, import.meta.url).href;

/** `place` is `{frame}` or `{frame, box}`, and `collection` is a name. */
export const linkToReview = (place, collection) => `${url("../review")}?${new URLSearchParams({ ...place, ...(collection && { collection }) })}`;

export const linkToLookalikes = (box, collection) => `${url("../gallery")}?${new URLSearchParams({ like: box, verdict: "any", ...(collection && { in: collection }) })}`;

let leftAt = 0;

/** Not at each refusal, which would begin the reload afresh. */
function leave() {
  if (Date.now() - leftAt < RELOAD_MS) return;
  leftAt = Date.now();
  location.reload();
}

export async function request(path, options) {
  const response = await fetch(url(path), options);
  if (response.ok) return response;
  // The sign-in has ended. A reload leads to the sign-in page, and from there back here.
  if (response.status === 401) leave();
  if ([400, 403, 404].includes(response.status)) throw new Refusal((await response.json()).error);
  const { error } = await response.json().catch(() => ({}));
  throw error ? new Fault(error) : new Error(`The server answered ${response.status}.`);
}

export async function call(name, asked) {
  return (await request(name, { method: "POST", body: JSON.stringify(asked) })).json();
}

/** Send a file, telling `onProgress` how many bytes have gone, which `fetch` cannot. */
export function put(path, file, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const fail = () => reject(new Error(sending.response?.error ?? "it could not be uploaded"));
    sending.upload.onprogress = ({ loaded }) => onProgress(loaded);
    sending.onload = () => (sending.status === 200 ? resolve(sending.response) : fail());
    sending.onerror = fail;
    sending.open("PUT", url(path));
    sending.send(file);
  });
}

/** The address of a route that takes its question in the query. */
export const asking = (path, asked) => `${path}?${new URLSearchParams({ asked: JSON.stringify(asked) })}`;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** As `call`, but it waits out a restart of the server for as long as the answer is wanted. */
async function patiently(name, asked, wanted) {
  for (;;) {
    try {
      return await call(name, asked);
    } catch (error) {
      if (error instanceof Refusal || !wanted()) throw error;
      await sleep(1000);
    }
  }
}

/** Runs loads so that only the latest one counts. */
export class Latest {
  #turn = 0;
  /** A timed refresh must wait while this holds, or it would cancel what the user asked for. */
  busy = false;

  constructor(signal, onRefusal) {
    Object.assign(this, { signal, onRefusal });
  }

  cancel() {
    this.#turn++;
    this.busy = false;
  }

  /** `load` gets a `call`, whose answer never arrives once a later load has begun. */
  async run(load) {
    const turn = ++this.#turn;
    const wanted = () => turn === this.#turn && !this.signal.aborted;
    this.busy = true;
    try {
      await load(async (name, asked) => {
        const answer = await patiently(name, asked, wanted);
        if (!wanted()) throw new Error("superseded");
        return answer;
      });
    } catch (error) {
      if (!wanted()) return;
      if (!(error instanceof Refusal)) throw error;
      this.onRefusal(error.message);
    } finally {
      if (wanted()) this.busy = false;
    }
  }
}
