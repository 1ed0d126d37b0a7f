// Sends the microphone's sound to its stream. What can't be sent waits, and follows in order.
import { api, byId, explain, showError } from "./api.js";

// Firefox records only at the device's own rate, which is nearly always this.
export const SAMPLE_RATE = 48_000;
const SEND_EVERY_MS = 400;
const MOST_BLOCKS = 1500;

export async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error("A browser offers its microphone only over HTTPS, or on localhost.");
  return navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } }).catch((error) => {
    throw new Error(`The microphone can't be used: ${error.message}`);
  });
}

export async function sendMicrophone(streamId, stopButton) {
  const [device, context, blocks] = [await openMicrophone(), new AudioContext({ sampleRate: SAMPLE_RATE }), []];
  await context.audioWorklet.addModule("/static/microphone-worklet.js");
  const tap = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  tap.port.onmessage = ({ data }) => blocks.push(data);
  context.createMediaStreamSource(device).connect(tap);
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  stopButton.onclick = () => context.close();
  try {
    // Numbered by the clock, so that a page which is loaded again goes on after the one before.
    for (let number = Math.floor(Date.now() / 100) % 9e8; context.state !== "closed" || blocks.length; number += 1) {
      const some = new Blob(blocks.splice(0, MOST_BLOCKS));
      do await new Promise((resolve) => setTimeout(resolve, blocks.length ? 50 : SEND_EVERY_MS));
      while (some.size && !(await isSent(streamId, number, some)));
    }
  } finally {
    for (const track of device.getTracks()) track.stop();
    removeEventListener("beforeunload", warn);
  }
  await api("PATCH", `/streams/${streamId}`, { enabled: false });
  location.reload();
}

async function isSent(streamId, number, body) {
  const headers = { "Content-Type": "application/octet-stream" };
  const reply = await fetch(`/api/v1/microphones/${streamId}/sound/${number}`, { method: "PUT", body, headers }).catch(() => null);
  if (reply?.status >= 400 && reply.status < 500) throw new Error(explain(reply.status, await reply.json().catch(() => null)));
  showError(byId("failure"), reply?.ok ? null : "The sound is not getting through. It is kept here, so leave this page open.");
  return reply?.ok;
}
