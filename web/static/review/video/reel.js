// A recording's pictures, from the server, at their own pace. The browser needs no codec for them.
import { Refusal, asking, request, sleep } from "../../shared/api.js";

const LONGEST_PAUSE_MS = 600;

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

/** Yields `{place_s, clock, bitmap, boxes}` when each is due. A slow machine plays slowly, and skips nothing. */
export async function* reel(span, speed, signal) {
  let last = null;
  let painted = null;
  for await (const line of linesOf(await request(asking("play", { span, speed }), { signal }))) {
    const { error, picture, ...shown } = JSON.parse(line);
    if (error) throw new Refusal(error);
    const bitmap = await createImageBitmap(await (await fetch(picture)).blob());
    const due = last ? last.due + Math.min(((shown.place_s - last.place_s) * 1000) / speed, LONGEST_PAUSE_MS) : 0;
    // Two pictures within one refresh of the screen would leave the first unseen.
    await Promise.all([sleep(due - performance.now()), painted]);
    last = { due: Math.max(due, performance.now() - 50), place_s: shown.place_s };
    if (signal.aborted) return;
    yield { ...shown, bitmap };
    painted = new Promise(requestAnimationFrame);
  }
}
