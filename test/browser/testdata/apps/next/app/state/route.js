import { tickets } from "../store.js";

export const GET = () => Response.json(tickets);

export function DELETE() {
  tickets.length = 0;
  return GET();
}
