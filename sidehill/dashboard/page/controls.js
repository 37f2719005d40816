// The buttons and forms that command the chosen vehicle.

import { failure, HALTS } from "./link.js";
import { announce, verdict } from "./notices.js";
import { byId, fixed, write } from "./text.js";

const OFFERED_IN = {
  start: ["ready", "arrived"], resume: ["paused"], reset: ["fault", "estop"], rejoin: ["ready"],
};

export class Controls {
  vehicle = null;
  offerM = null; // where it would rejoin, until that is confirmed
  #uploading = false;
  #buttons = [...document.querySelectorAll("button[data-command]")];

  constructor(link, manual) {
    Object.assign(this, { link, manual });
    onHalt(byId("estop"), () => this.#order("estop"));
    for (const button of this.#buttons) {
      const order = () => this.#order(button.dataset.command);
      if (HALTS.includes(button.dataset.command)) onHalt(button, order);
      else button.onclick = order;
    }
    for (const form of document.querySelectorAll("form[data-command]")) {
      onSubmit(form, () => this.#order(form.dataset.command, numbersIn(form)));
    }
    onSubmit(byId("upload"), () => this.#upload(byId("upload").elements));
    byId("confirm").onclick = () => this.#order("rejoin", { at_m: this.offerM });
    byId("decline").onclick = () => (this.offerM = null);
  }

  choose(vehicle) {
    this.vehicle = vehicle;
    this.offerM = null;
    write(byId("upload-result"), "");
  }

  async #order(name, fields) {
    const { vehicle } = this;
    const answer = this.link.send(vehicle, name, fields);
    this.offerM = null;
    if (name !== "limit_speed") this.manual.putAway();
    const ack = await answer;
    if (ack.reason_code !== "confirm_rejoin" || ack.at_m === null) announce(vehicle, name, ack);
    else if (vehicle === this.vehicle) this.offerM = ack.at_m;
  }

  async #upload(fields) {
    const { vehicle } = this;
    const [file] = fields.file.files;
    const tell = (text, tone) => vehicle === this.vehicle && write(byId("upload-result"), text, tone);
    const options = readOptions(fields.options.value);
    this.#uploading = true;
    tell(`Sending ${file.name}…`, "");
    const ack = options
      ? await this.link.upload(vehicle, file, options, () => tell("The vehicle is checking the route…", ""))
      : failure("not_sent", "Write each option as name=value, like speed_unit=km/h.");
    this.#uploading = false;
    tell(verdict("load_route", ack), ack.accepted ? "good" : "bad");
    if (vehicle !== this.vehicle || !byId("upload").parentElement.open) announce(vehicle, "load_route", ack);
  }

  /** A halt can always be tried, however old the state. */
  show() {
    const { vehicle } = this;
    const mode = vehicle.isLive && !vehicle.isReplay && !this.link.problem ? vehicle.state.mode : null;
    byId("estop").disabled = vehicle.isReplay;
    for (const button of this.#buttons) {
      const name = button.dataset.command;
      button.disabled = HALTS.includes(name) ? vehicle.isReplay : !OFFERED_IN[name].includes(mode);
      button.hidden = name === (vehicle.state?.mode === "paused" ? "start" : "resume");
    }
    for (const button of byId("forms").querySelectorAll("button")) {
      button.disabled = mode === null || (this.#uploading && button.form === byId("upload"));
    }
    if (mode !== "ready") this.offerM = null;
    byId("offer").hidden = this.offerM === null;
    if (this.offerM !== null) {
      write(byId("offer-text"), `It would rejoin at the ring, ${fixed(this.offerM, 1)} m along the route.`);
    }
  }
}

/** On the way down, since a second finger makes no click. A key makes only a click. */
function onHalt(button, act) {
  button.onpointerdown = () => button.disabled || act();
  button.onclick = (click) => click.detail === 0 && act();
}

export function onSubmit(form, act) {
  form.onsubmit = (submission) => {
    submission.preventDefault();
    act();
  };
}

function numbersIn(form) {
  return Object.fromEntries([...new FormData(form)].map(([name, text]) => {
    if (name === "yaw_deg") return ["yaw_rad", (Number(text) * Math.PI) / 180];
    return [name, text === "" ? null : Number(text)];
  }));
}

/** `a=1 b=km/h`, a remedy pasted whole like `--set route.b=km/h`, or JSON. Null if it is none. */
function readOptions(text) {
  if (text.trim().startsWith("{")) {
    const options = jsonOrText(text);
    return typeof options === "object" ? options : null;
  }
  const [before, ...parts] = ` ${text}`.split(/[,;]?\s+(?:--set[\s=]+)?(?:route\.)?(\w+)\s*=\s*/);
  const pairs = parts.flatMap((part, index) => (index % 2 ? [[parts[index - 1], jsonOrText(part.trim())]] : []));
  return before.trim() ? null : Object.fromEntries(pairs);
}

function jsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
