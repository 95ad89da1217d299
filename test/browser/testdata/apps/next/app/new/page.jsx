import { redirect } from "next/navigation";
import { tickets } from "../store.js";

async function create(form) {
  "use server";
  tickets.push({ title: form.get("title"), detail: form.get("detail") });
  redirect("/");
}

export default function NewTicket() {
  return (
    <form action={create}>
      <label>Title <input name="title" required /></label>
      <label>Detail <textarea name="detail" /></label>
      <button>Create</button>
    </form>
  );
}
