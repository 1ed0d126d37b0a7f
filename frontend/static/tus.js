// Sends a file by the tus protocol. It goes on after a dropped connection, and after a reload.
import { UNREACHABLE, explain } from "./api.js";

const UPLOADS = "/api/v1/uploads";
const [LARGEST_PIECE, SMALLEST_PIECE] = [2 ** 25, 2 ** 17];
const [LONGEST_PAUSE_MS, STALLED_MS] = [15_000, 60_000];
// No answer, a piece that was overtaken, or a server that is away for now.
const PASSING = [0, 408, 409, 429, 502, 503, 504];

const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

export class ResumableUpload {
  /** `report` gets the share that is sent, and whether the connection is down. */
  constructor(file, report) {
    Object.assign(this, { file, report, piece: LARGEST_PIECE, offset: 0 });
    this.key = `upload ${file.size} ${file.lastModified} ${file.name}`;
    this.url = localStorage.getItem(this.key);
  }

  /** Gives the draft. */
  async send() {
    // A folder, for one, can be dropped but not read.
    await this.file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error("This can't be read. If it is a folder, drop the files in it.");
    });
    for (let pauseMs = 500; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        const draft = await this.sendRest();
        localStorage.removeItem(this.key);
        return draft;
      } catch (error) {
        if (this.isAbandoned || !PASSING.includes(error.status)) {
          this.abandon();
          throw error;
        }
        this.report(this.offset / this.file.size, true);
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
    }
  }

  abandon() {
    this.isAbandoned = true;
    this.request?.abort();
    localStorage.removeItem(this.key);
    if (this.url) fetch(this.url, { method: "DELETE", headers: { "Tus-Resumable": "1.0.0" } }).catch(() => {});
  }

  async sendRest() {
    const known = this.url && (await this.ask("HEAD", this.url).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
    this.offset = Number(known?.getResponseHeader("Upload-Offset") ?? 0);
    if (!known) {
      const metadata = `filename ${base64(this.file.name)},draft ${base64("true")}`;
      const created = await this.ask("POST", UPLOADS, { "Upload-Length": this.file.size, "Upload-Metadata": metadata });
      localStorage.setItem(this.key, (this.url = created.getResponseHeader("Location")));
    }
    while (this.offset < this.file.size) await this.sendPiece();
    const { draft } = (await this.ask("GET", this.url)).response;
    if (draft) return draft;
    // It was sent and used before.
    this.url = null;
    return this.sendRest();
  }

  async sendPiece() {
    const headers = { "Upload-Offset": this.offset, "Content-Type": "application/offset+octet-stream" };
    try {
      const sent = await this.ask("PATCH", this.url, headers, this.file.slice(this.offset, this.offset + this.piece));
      this.offset = Number(sent.getResponseHeader("Upload-Offset"));
    } catch (error) {
      // A proxy refuses a large piece, or hangs up on it.
      if (![0, 413].includes(error.status) || this.piece <= SMALLEST_PIECE) throw error;
      this.piece /= 4;
      throw Object.assign(error, { status: 0 });
    }
  }

  // fetch() can't report an upload's progress.
  ask(method, url, headers = {}, body = null) {
    return new Promise((resolve, reject) => {
      const request = (this.request = new XMLHttpRequest());
      let stallTimer;
      request.open(method, url);
      request.responseType = "json";
      for (const header of Object.entries({ "Tus-Resumable": "1.0.0", ...headers })) request.setRequestHeader(...header);
      request.upload.onprogress = ({ loaded, total }) => {
        clearTimeout(stallTimer);
        if (loaded < total) stallTimer = setTimeout(() => request.abort(), STALLED_MS);
        this.report((this.offset + loaded) / this.file.size, false);
      };
      request.onloadend = () => {
        clearTimeout(stallTimer);
        const { status, response } = request;
        if (status >= 200 && status < 300) resolve(request);
        else reject(Object.assign(new Error(status ? explain(status, response) : UNREACHABLE), { status }));
      };
      if (this.isAbandoned) reject(new Error("It was removed."));
      else request.send(body);
    });
  }
}
