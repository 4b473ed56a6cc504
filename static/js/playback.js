// Playing stretches of a recording, each on its own lane alone.

export class Playback {
  stretches = [];
  #splitter = null;
  #frame = 0;

  constructor(player, lanes, onTime) {
    Object.assign(this, { player, lanes, onTime });
    player.addEventListener("play", () => this.#follow());
    player.addEventListener("seeked", () => player.paused && onTime(player.currentTime));
    // Pausing is told late, by when another stretch may have been started.
    player.addEventListener("pause", () => player.paused && this.#hear([]));
    // A hidden tab draws no frames, and would play on through the other speakers.
    player.addEventListener("timeupdate", () => this.#advance());
  }

  // Each has a start, an end and a channel.
  play(stretches) {
    this.#hear(stretches);
    this.player.currentTime = stretches[0].start;
    // Pausing before playback has begun rejects the promise, which is no fault.
    this.player.play().catch(() => {});
  }

  #advance() {
    if (!(this.player.currentTime >= this.stretches[0]?.end)) return;
    const [{ end }, ...rest] = this.stretches;
    if (!rest.length) this.player.pause();
    else if (rest[0].start > end) this.play(rest);
    else this.#hear(rest);
  }

  #follow() {
    cancelAnimationFrame(this.#frame);
    this.#advance();
    this.onTime(this.player.currentTime);
    if (!this.player.paused) this.#frame = requestAnimationFrame(() => this.#follow());
  }

  #hear(stretches) {
    this.stretches = stretches;
    if (this.lanes.length < 2) return;
    if (!this.#splitter) {
      const context = new AudioContext();
      this.#splitter = context.createChannelSplitter(this.lanes.length);
      context.createMediaElementSource(this.player).connect(this.#splitter);
    }
    const { context } = this.#splitter;
    if (stretches.length) context.resume();
    this.#splitter.disconnect();
    for (const [output, { channel }] of this.lanes.entries())
      if (channel === (stretches[0]?.channel ?? channel))
        this.#splitter.connect(context.destination, output);
  }
}
