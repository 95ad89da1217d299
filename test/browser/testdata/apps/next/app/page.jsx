import Link from "next/link";
import { tickets } from "./store.js";

export const dynamic = "force-dynamic";

export default function Tickets() {
  return (
    <>
      <h1>{`${tickets.length} open`}</h1>
      <ul>{tickets.map(({ title }, i) => <li key={i}>{title}</li>)}</ul>
      <Link href="/new">New ticket</Link>
    </>
  );
}
