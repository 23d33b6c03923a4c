// What streamlit-webrtc has no setting for. Its frame is of our own origin, so it can be reached from here.

const INSECURE = "Browsers give the camera only to localhost or HTTPS, and this page came by plain HTTP. Open tinyspot at localhost, or serve it by HTTPS.";
const NO_CAMERA = "No camera was found. Plug one in, then press Start camera.";
const ADVICE = {
  NotAllowedError: "The camera is blocked. Allow it with the icon beside the address bar and in the system's privacy settings, then press Start camera.",
  NotFoundError: NO_CAMERA,
  OverconstrainedError: NO_CAMERA,
  NotReadableError: "The camera is in use. Close the other program that has it, then press Start camera.",
};
const UNREACHED = "The camera is on, but its pictures do not reach tinyspot. They go straight to the server by UDP, which cannot pass a proxy or an SSH tunnel, and need a network interface to be up. A network camera can use tinyspot watch instead.";
const CONNECT_MS = 15000;
const STOP_MS = 60000;
const KILOBITS = 6000;

// The frame's buttons are Material's. These are the shapes of ours.
const BUTTONS = `
  .MuiButton-root { min-height: 38px; padding: 0 12px !important; border: 1px solid #8da3b066 !important; border-radius: 6px !important; box-shadow: none !important;
    font-size: 15px !important; font-weight: 400 !important; letter-spacing: 0 !important; text-transform: none !important; }
  .MuiButton-contained:enabled { border-color: #0a6b7d !important; background: #0a6b7d !important; color: #fff !important; }
  .MuiTouchRipple-root { display: none; }
  :has(> .MuiButton-root) { justify-content: start !important; gap: 8px; }`;

function ownFonts() {
  const rules = [...document.styleSheets].filter(({ href }) => href).flatMap((sheet) => [...sheet.cssRules]);
  const faces = rules.filter((rule) => rule instanceof CSSFontFaceRule && rule.cssText.includes("Source Sans"));
  return faces.map((rule) => rule.cssText.replace(/url\("(.+?)"\)/, (_, path) => `url("${new URL(path, rule.parentStyleSheet.href)}")`)).join("");
}

/** Left alone, a browser sends about 300 kbit/s, which smears tiny people away. Within one machine, bits are free. */
function withBitrate(sdp) {
  const floor = `x-google-min-bitrate=${KILOBITS};x-google-start-bitrate=${KILOBITS};x-google-max-bitrate=${KILOBITS}`;
  return sdp.replace(/a=rtpmap:(\d+) VP8\/90000\r\n/g, `$&a=fmtp:$1 ${floor}\r\n`);
}

export class Webcam {
  /** What the user should do, if anything. */
  advice = isSecureContext ? null : INSECURE;
  #clickedAt = 0;
  #track = null;
  /** The connection, until it is first made. A later break has its own alarms. */
  #connecting = null;
  #startedAt = 0;
  #tuned = new WeakSet();

  constructor(signal) {
    const timer = setInterval(() => this.#check(), 100);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get isOn() {
    return this.#track?.readyState === "live";
  }

  /** Whether the user has just stopped it, which calls for no alarm. */
  get wasStopped() {
    return !this.isOn && Date.now() - this.#clickedAt < STOP_MS;
  }

  /** The size that the camera gives the browser. */
  get size() {
    const { width, height } = this.isOn ? this.#track.getSettings() : {};
    return width && [width, height];
  }

  #check() {
    const frame = document.querySelector(".st-key-webcam-controls iframe");
    const inner = frame?.contentWindow;
    if (inner?.navigator.mediaDevices && inner.location.href !== "about:blank" && !this.#tuned.has(inner.document)) {
      this.#tuned.add(inner.document);
      this.#tune(inner);
      frame.dataset.tuned = true;
    }
    const late = this.isOn && Date.now() - this.#startedAt > CONNECT_MS;
    if (this.#connecting && (late || this.#connecting.connectionState === "failed")) this.advice = UNREACHED;
  }

  #tune(inner) {
    const [own, devices, peers] = [this, inner.navigator.mediaDevices, inner.RTCPeerConnection.prototype];
    const [ask, add, answer] = [devices.getUserMedia.bind(devices), peers.addTrack, peers.setRemoteDescription];
    // The frame words the same failures in the browser's jargon. Ours say what to do.
    // Adopted, since the frame may not have a single element yet.
    const [quiet, buttons] = [new inner.CSSStyleSheet(), new inner.CSSStyleSheet()];
    buttons.replaceSync(ownFonts() + BUTTONS);
    inner.document.adoptedStyleSheets = [quiet, buttons];
    inner.addEventListener("click", () => (this.#clickedAt = Date.now()), { capture: true });
    devices.getUserMedia = (wanted) =>
      ask(wanted).then(
        (stream) => {
          this.advice = null;
          quiet.replaceSync("");
          // Without the hint, a browser quietly sends 640 x 360 to save bits, and tiny people are gone.
          stream.getVideoTracks().forEach((track) => (track.contentHint = "detail"));
          return stream;
        },
        (error) => {
          this.advice = ADVICE[error.name] ?? `The camera could not be started: ${error.message}`;
          quiet.replaceSync("[role=alert] { display: none !important; }");
          throw error;
        },
      );
    peers.setRemoteDescription = function ({ type, sdp }) {
      return answer.call(this, { type, sdp: withBitrate(sdp) });
    };
    peers.addTrack = function (track, ...streams) {
      const sender = add.call(this, track, ...streams);
      [own.#track, own.#connecting, own.#startedAt, own.#clickedAt] = [track, this, Date.now(), 0];
      this.addEventListener("connectionstatechange", (event) => {
        // The frame would stop the camera for good, though this state often passes. If not, "failed" follows.
        if (this.connectionState === "disconnected") event.stopImmediatePropagation();
        if (this.connectionState !== "connected") return;
        own.#connecting = own.advice = null;
        const settings = Object.assign(sender.getParameters(), { degradationPreference: "maintain-resolution" });
        settings.encodings.forEach((encoding) => (encoding.maxBitrate = KILOBITS * 1000));
        sender.setParameters(settings);
      });
      return sender;
    };
  }
}
