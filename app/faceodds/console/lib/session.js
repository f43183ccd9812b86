// What every view shares: the API, the key's rights, the model and the chosen gallery.

import { path } from "./api.js";

const ROLES = ["identify", "enroll", "admin"];
const STORED_GALLERY = "faceodds.gallery";

/** Fires "change" when the galleries, their counts or the choice among them change. */
export class Session extends EventTarget {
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
    this.choose(sessionStorage.getItem(STORED_GALLERY));
  }

  /** `gallery` is undefined for a key whose galleries have all been deleted. */
  choose(name) {
    this.gallery = this.galleries.find((gallery) => gallery.name === name) ?? this.galleries[0];
    sessionStorage.setItem(STORED_GALLERY, this.gallery?.name ?? "");
    this.dispatchEvent(new Event("change"));
  }

  async recount() {
    const { gallery } = this;
    Object.assign(gallery, await this.api.get(this.galleryPath));
    this.dispatchEvent(new Event("change"));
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
