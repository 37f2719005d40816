// What became of each command. A tap dismisses a notice.

import { byId, element, write } from "./text.js";

const MAX_SHOWN = 4;
const NAMES = {
  estop: "E-stop", start: "Start", pause: "Pause", resume: "Resume", stop: "Stop", reset: "Reset",
  rejoin: "Rejoin", manual: "Manual driving", load_route: "The route",
  limit_speed: "The speed limit", set_payload: "The payload", set_pose: "The pose",
};
const FAILURES = new Map([["not_sent", "was NOT SENT"], ["unanswered", "got NO ANSWER"]]);
const shown = new Map();

export function verdict(name, ack) {
  if (ack.accepted) return `${NAMES[name]} was accepted. ${ack.remark ?? ""}`.trim();
  return `${NAMES[name]} ${FAILURES.get(ack.reason_code) ?? "was refused"}. ${ack.reason}`;
}

export function announce(vehicle, name, ack) {
  const key = `${name} ${vehicle.id}`;
  const notice = element("button");
  const dismiss = () => {
    notice.remove();
    if (shown.get(key) === notice) shown.delete(key);
  };
  write(notice, `${vehicle.id}: ${verdict(name, ack)}`, ack.accepted ? "good" : "bad");
  notice.onclick = dismiss;
  shown.get(key)?.click();
  const passing = [...shown.values()].filter((each) => !("stays" in each.dataset));
  if (passing.length >= MAX_SHOWN) passing[0].click();
  shown.set(key, notice);
  byId("notices").prepend(notice);
  // A failed e-stop stays until someone has read it.
  if (!ack.accepted && name === "estop") notice.dataset.stays = "";
  else setTimeout(dismiss, ack.accepted && !ack.remark ? 2000 : 12000);
}
