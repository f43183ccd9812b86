// What every view shares: the API, the key's rights, the model and the chosen gallery.

import { path } from "./api.js";
import { address } from "./place.js";

const ROLES = ["identify", "enroll", "admin"];

/** Fires "change" when the galleries, their counts or the choice among them change. */
export class Session extends EventTarget {
  /** The photos that each view last had. They stay in memory, so a reload forgets them. */
  photos = {};

  static async open(api) {
    const session = new Session();
    session.api = api;
    session.access = await api.get("key");
    [session.model] = await Promise.all([api.get("model"), session.loadGalleries()]);
    return session;
  }

  may(role) {
    return ROLES.indexOf(this.access.role) >= ROLES.indexOf(role);
  }

  get ownsService() {
    return this.may("admin") && this.access.every_gallery;
  }

  async loadGalleries() {
    this.galleries = await this.api.all("galleries");
    this.choose(this.gallery?.name);
  }

  /** Any other name gives the first. `gallery` is undefined for a key whose galleries have all been deleted. */
  choose(name) {
    this.gallery = this.galleries.find((gallery) => gallery.name === name) ?? this.galleries[0];
    this.dispatchEvent(new Event("change"));
  }

  async recount() {
    const { gallery } = this;
    Object.assign(gallery, await this.api.get(this.galleryPath));
    this.dispatchEvent(new Event("change"));
  }

  /** The address of a view of the chosen gallery. */
  link(view, id, query) {
    return address(view, id, { gallery: this.gallery?.name, ...query });
  }

  get galleryPath() {
    return path`galleries/${this.gallery.name}`;
  }

  personPath({ person_id }) {
    return this.galleryPath + path`/people/${person_id}`;
  }

  facePath(face) {
    return this.personPath(face) + path`/faces/${face.face_id}`;
  }
}
