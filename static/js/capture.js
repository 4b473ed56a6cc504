// An AudioWorklet that mixes the microphone down to mono and hands it over ten times a second.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    chunk = new Float32Array(Math.round(sampleRate / 10));
    filled = 0;

    process([channels]) {
      for (let at = 0; at < (channels[0]?.length ?? 0); at++) {
        let sum = 0;
        for (const channel of channels) sum += channel[at];
        this.chunk[this.filled++] = sum / channels.length;
        if (this.filled === this.chunk.length) {
          this.port.postMessage(this.chunk);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
