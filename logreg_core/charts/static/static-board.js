// Mounts a board on a standalone page, which has no server.

import { Board } from "./board.js";

/** Append a board that shows `data` to `parent`, and return it. */
export function mount(parent, Plotly, data) {
  const board = new Board(parent, Plotly);
  board.update(data);
  return board;
}
