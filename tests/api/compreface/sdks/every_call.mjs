// Makes every call of the JavaScript SDK, and prints each reply by name on its last line.
// It runs in a folder of photos: node every_call.mjs PORT KEY
import { readFileSync } from "node:fs";
import { CompreFace } from "@exadel/compreface-js-sdk";

const [port, key] = process.argv.slice(2);
// With a global option and no `limit`, the SDK joins a URL's options with "?".
const server = new CompreFace("http://127.0.0.1", port, { det_prob_threshold: 0.8 });
const recognition = server.initFaceRecognitionService(key);
const verification = server.initFaceVerificationService(key);
// Each of these objects keeps the path of its last call, so every call takes a new one.
const faces = () => recognition.getFaceCollection();
const subjects = () => recognition.getSubjects();
const options = { face_plugins: "landmarks,calculator,age", status: true };
const base64 = (name) => readFileSync(name, "base64");
// Blobs are left out: the SDK can send one only from a browser.
const refusal = (call) => call.then(() => "accepted", (error) => error.response.data);

const replies = {};
replies["add subject"] = await subjects().add("Countess");
replies["rename subject"] = await subjects().rename("Countess", "Ada Lovelace");
const ada = (replies["add example"] = await faces().add("./ada-1.jpg", "Ada Lovelace"));
const spare = await faces().add(base64("ada-3.jpg"), "Ada Lovelace");
const grace = await faces().add("./grace-1.jpg", "Grace");
replies["list subjects"] = await subjects().list();
replies["list examples"] = await faces().list();
replies["recognize"] = await recognition.recognize("./ada-2.jpg", { ...options, prediction_count: 2 });
replies["recognize stranger"] = await recognition.recognize(process.env.STRANGER_URL, {});
replies["recognize nothing"] = await refusal(recognition.recognize("./wall.jpg", {}));
replies["verify example"] = await faces().verify("./ada-2.jpg", ada.image_id, options);
replies["detect"] = await server.initFaceDetectionService(key).detect("./ada-2.jpg", options);
replies["verify"] = await verification.verify("./ada-1.jpg", "./ada-2.jpg", options);
replies["verify base64"] = await verification.verify(base64("ada-1.jpg"), base64("ada-2.jpg"), options);
replies["delete example"] = await faces().delete(spare.image_id);
replies["delete several"] = await faces().delete_multiple_images([grace.image_id]);
replies["delete all examples"] = await refusal(faces().delete_all());
replies["delete examples of"] = await faces().delete_all_subject("Ada Lovelace");
replies["delete subject"] = await subjects().delete("Grace");
await subjects().add("Last");
replies["delete subjects"] = await subjects().deleteAll();
console.log(JSON.stringify(replies));
