// Requests to the page's own server.

/** The reply, or else an error in plain words. `silence` is what to say if the server does not answer. */
export async function request(path, silence, { query = {}, ...options } = {}) {
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error(silence);
  });
  if (reply.ok) return reply;
  const { error = silence } = await reply.json().catch(() => ({})); // a proxy's error page is not JSON
  throw Object.assign(new Error(error), { status: reply.status });
}
