// Requests to the kernel. A request replaces the one before it in its lane.

export class Dropped extends Error {}

export function openChannel(model, onChange) {
  const view = Math.random().toString(36).slice(2);
  const pending = new Map();
  const state = { io: "", progress: null, busy: false };
  let count = 0;

  function notify() {
    const loud = [...pending.values()].filter((entry) => !entry.quiet);
    state.busy = loud.length > 0;
    state.progress = loud.find((entry) => entry.progress)?.progress ?? null;
    onChange(state);
  }

  function drop(matches, error) {
    for (const [id, entry] of pending) {
      if (!matches(entry)) continue;
      pending.delete(id);
      model.send({ lane: `${view}:${entry.lane}` });
      entry.reject(error);
    }
    notify();
  }

  function receive(message, buffers) {
    const entry = pending.get(message.id);
    if (!entry) return;
    if (message.progress) {
      entry.progress = message.progress;
    } else {
      pending.delete(message.id);
      state.io = message.io ?? state.io;
      if (message.error) entry.reject(Object.assign(new Error(message.error), { traceback: message.traceback }));
      else entry.resolve(buffers?.length ? { ...message.result, data: buffers[0] } : message.result);
    }
    notify();
  }
  model.on("msg:custom", receive);

  return {
    call(name, args = {}, { lane = name, quiet = false } = {}) {
      for (const [id, entry] of pending) {
        if (entry.lane === lane && pending.delete(id)) entry.reject(new Dropped());
      }
      const id = `${view}-${++count}`;
      return new Promise((resolve, reject) => {
        pending.set(id, { lane, quiet, resolve, reject });
        model.send({ id, call: name, args, lane: `${view}:${lane}` });
        notify();
      });
    },
    drop: (prefix) => drop((entry) => entry.lane.startsWith(prefix), new Dropped()),
    cancel: () => drop(() => true, new Error("Cancelled.")),
    close() {
      drop(() => true, new Dropped());
      model.off("msg:custom", receive);
    },
  };
}
