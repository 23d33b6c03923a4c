// Which data folder this page belongs to, and who is reviewing.
const REVIEWER = "tinyspot/reviewer";
const OPEN = "tinyspot/open";
const OWN = "own";

// A duplicated tab starts with a copy of the storage of one that is still open.
if (sessionStorage.getItem(OPEN) && !document.wasDiscarded) {
  for (const key of Object.keys(sessionStorage)) if (key.split("/")[2] === OWN) sessionStorage.removeItem(key);
}
sessionStorage.setItem(OPEN, "yes");
addEventListener("pagehide", () => sessionStorage.removeItem(OPEN));

export const session = {
  store: null,
  user: null,
  signedIn: false,

  open(store, user, signedIn) {
    // Ids on screen belong to one data folder, and unsent verdicts to one account.
    if (this.store && (this.store !== store || this.user !== user)) location.reload();
    else Object.assign(this, { store, user, signedIn });
  },

  get reviewer() {
    return (!this.signedIn && localStorage.getItem(REVIEWER)?.trim()) || this.user;
  },

  set reviewer(name) {
    localStorage.setItem(REVIEWER, name);
  },

  /** What this tab was showing before a reload. */
  recall(name) {
    return JSON.parse(sessionStorage.getItem(`tinyspot/${this.store}/${name}`));
  },

  remember(name, value) {
    sessionStorage.setItem(`tinyspot/${this.store}/${name}`, JSON.stringify(value));
  },

  /** A name to remember work in hand by, which neither another account nor a copy of this tab gets. */
  own(name) {
    return `${OWN}/${encodeURIComponent(this.user)}/${name}`;
  },
};
