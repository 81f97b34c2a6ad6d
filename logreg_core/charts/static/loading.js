// Decodes embedded data and loads scripts without `fetch`, which a page opened from disk lacks.

/** Return the bytes of the base64 string `encoded` as a Uint8Array. */
export function decodeBase64(encoded) {
  const binary = atob(encoded);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** Return a promise of the text in `encoded`, which export/page.py gzipped and base64-encoded. */
export function decompressText(encoded) {
  const stream = new Blob([decodeBase64(encoded)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).text();
}

/** Add a script element for the URL `src`, and return a promise that resolves when it has run. */
export function loadScript(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}
