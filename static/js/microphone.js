// Opens the microphone as it is, at its own rate, or says in plain words why that failed.

const REASONS = {
  NotAllowedError:
    "The microphone was refused. Allow it for this site, with the icon in the address bar, " +
    "and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  OverconstrainedError: "That microphone is gone. Choose another.",
  NotReadableError:
    "The microphone is in use by another program, or is faulty. Free it, and try again.",
};
export const INSECURE =
  "Browsers give the microphone only to HTTPS pages and to localhost. " +
  "Open webser at localhost, through an SSH tunnel if need be, or put it behind HTTPS.";

async function listMicrophones() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  return devices.filter(
    (device) => device.kind === "audioinput" && device.label && device.deviceId !== "default",
  );
}

// Keeps a list of microphones up to date. Browsers name them only once one has been allowed, so the
// function that this returns is to be called then.
export function offerMicrophones(select) {
  async function refresh() {
    const devices = await listMicrophones();
    const { value } = select;
    const options = devices.map(
      ({ label, deviceId }) => new Option(label, deviceId, false, deviceId === value),
    );
    select.replaceChildren(select.options[0], ...options);
  }
  navigator.mediaDevices?.addEventListener("devicechange", refresh);
  refresh();
  return refresh;
}

export async function openMicrophone({ deviceId, onSamples, onLost, onPaused }) {
  if (!isSecureContext) throw new Error(INSECURE);
  // Gain control and noise suppression are on by default, and change the very things that carry
  // emotion.
  const audio = { autoGainControl: false, noiseSuppression: false, echoCancellation: false };
  if (deviceId) audio.deviceId = { exact: deviceId };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(REASONS[error.name] ?? `The microphone could not be opened: ${error.message}.`);
  });
  // Firefox refuses a context whose rate differs from the device's, so the server resamples.
  const context = new AudioContext();
  await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
  const node = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  node.port.onmessage = ({ data }) => onSamples(data);
  context.createMediaStreamSource(stream).connect(node);
  const [track] = stream.getAudioTracks();
  track.onended = () => onLost("The microphone was unplugged.");
  // The system mutes a track, or suspends a context, for a call or when the screen locks.
  const check = () => onPaused?.(track.muted || context.state !== "running");
  track.onmute = track.onunmute = context.onstatechange = check;
  const watch = setInterval(() => {
    check();
    if (context.state !== "running") context.resume().catch(() => {});
  }, 1000);
  return {
    rate: context.sampleRate,
    close() {
      clearInterval(watch);
      node.port.onmessage = track.onmute = track.onunmute = context.onstatechange = null;
      track.stop();
      if (context.state !== "closed") context.close();
    },
  };
}

export const toPcm16 = (samples) =>
  Int16Array.from(samples, (value) => Math.max(-32768, Math.min(32767, Math.round(value * 32768))));
