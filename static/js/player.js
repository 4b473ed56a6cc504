// One player for every small play button. In a playlist, it goes on to the next clip.

const audio = new Audio();
let current = null;

export function play(button) {
  current?.classList.remove("playing");
  audio.pause();
  current = button === current ? null : button;
  if (!current) return;
  current.classList.add("playing");
  audio.src = current.dataset.play;
  // Starting another clip rejects this one's promise, which is no fault.
  audio.play().catch(() => {});
}

audio.addEventListener("ended", () => {
  const buttons = [...(current?.closest("[data-playlist]")?.querySelectorAll("[data-play]") ?? [])];
  play(buttons[buttons.indexOf(current) + 1] ?? null);
});

addEventListener("click", (event) => {
  const button = event.target.closest("[data-play]");
  if (button) play(button);
});
