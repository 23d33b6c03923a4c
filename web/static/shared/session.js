// Which data folder this page belongs to, and who is reviewing.
const REVIEWER = "tinyspot/reviewer";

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
};
