registerProcessor(
  "tap",
  class extends AudioWorkletProcessor {
    process([[samples]]) {
      if (samples) this.port.postMessage(Int16Array.from(samples, (sample) => Math.max(-1, Math.min(1, sample)) * 32767));
      return true;
    }
  },
);
