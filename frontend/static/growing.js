// Plays an item that is still being recorded, a few seconds at a time.
const AHEAD_S = 20;
const BEHIND_S = 90;
const POLL_MS = 400;
// Pieces don't quite meet, and a dropped source leaves a real gap.
const STEP_OVER_S = 0.05;
const TYPES = { audio: 'audio/mp4; codecs="mp4a.40.2"', video: 'video/mp4; codecs="avc1.640028, mp4a.40.2"' };

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
const rangesOf = ({ buffered }) => Array.from(buffered, (_, n) => [buffered.start(n), buffered.end(n)]);

/** Returns once the item has become one file, which the player then goes on with. */
export async function playGrowing(player, itemId, fromS = 0) {
  const source = new MediaSource();
  const url = (player.src = URL.createObjectURL(source));
  await once(source, "sourceopen");
  URL.revokeObjectURL(url);
  const buffer = source.addSourceBuffer(TYPES[player.localName]);
  let nextMs = fromS * 1000;
  let seeks = 0;
  player.currentTime = fromS;
  player.onseeking = () => {
    if (rangesOf(player).at(-1)?.[0] <= player.currentTime && player.currentTime * 1000 <= nextMs) return;
    nextMs = player.currentTime * 1000;
    seeks += 1;
  };
  while (player.src === url && player.isConnected) {
    const seeksBefore = seeks;
    const isWanted = nextMs / 1000 < player.currentTime + AHEAD_S || player.readyState < player.HAVE_FUTURE_DATA;
    const reply = isWanted && (await fetch(`/api/v1/items/${itemId}/live?at_ms=${Math.floor(nextMs)}`).catch(() => null));
    if (reply?.status === 409) return playWhole(player, itemId);
    if (reply?.status === 200) {
      const [startMs, endMs, lengthMs] = reply.headers.get("Haystack-Span").split(" ").map(Number);
      const data = await reply.arrayBuffer();
      if (player.src !== url) return;
      if (!(source.duration > lengthMs / 1000)) source.duration = lengthMs / 1000;
      buffer.timestampOffset = startMs / 1000;
      buffer.appendBuffer(data);
      await once(buffer, "updateend");
      if (seeks === seeksBefore) nextMs = endMs;
      await trim(player, buffer, nextMs / 1000);
    } else await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const ahead = rangesOf(player).find(([start]) => start > player.currentTime);
    if (ahead && seeks === seeksBefore && player.readyState < player.HAVE_FUTURE_DATA) player.currentTime = ahead[0] + STEP_OVER_S;
  }
}

async function trim(player, buffer, untilS) {
  for (const [start, end] of [[0, player.currentTime - BEHIND_S], [untilS + 1, Infinity]]) {
    if (!rangesOf(buffer).some(([first, last]) => first < end && last > start)) continue;
    buffer.remove(start, end);
    await once(buffer, "updateend");
  }
}

function playWhole(player, itemId) {
  const { currentTime, paused } = player;
  player.onseeking = null;
  player.src = `/api/v1/items/${itemId}/playback`;
  player.currentTime = currentTime;
  if (!paused) player.play().catch(() => {});
}
