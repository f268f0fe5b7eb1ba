// Calls to the namenode that served this page.
//
// The token is kept in localStorage, which belongs to one origin. A cookie would
// also go to every other program that listens on this host.

const tokenKey = "gofs-token";

export const token = () => localStorage.getItem(tokenKey);
export const keepToken = (value) => localStorage.setItem(tokenKey, value);
export const forgetToken = () => localStorage.removeItem(tokenKey);

export class Failure extends Error {
  // The status is 0 if there was no answer.
  constructor(status, body) {
    super(body?.error ?? (status ? `The namenode answered with status ${status}.` : "This namenode does not answer."));
    this.status = status;
  }
}

const url = (name, params) => `api/${name}?${new URLSearchParams(params)}`;

export async function call(method, name, params = {}, { signal, bearer = token() } = {}) {
  const response = await fetch(url(name, params), { method, signal, headers: { Authorization: `Bearer ${bearer}` } }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response?.ok || !body) throw new Failure(response?.status ?? 0, body);
  return body;
}

// upload streams a file from disk. Unlike fetch, XMLHttpRequest tells its progress.
export function upload(file, params, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", url("upload", params));
    request.setRequestHeader("Authorization", `Bearer ${token()}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => (request.status === 200 ? resolve() : reject(new Failure(request.status, request.response)));
    signal.onabort = () => request.abort();
    request.send(file);
  });
}
