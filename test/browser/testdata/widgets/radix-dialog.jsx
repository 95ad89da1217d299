import * as Dialog from "@radix-ui/react-dialog";
import { useState } from "react";
import { render } from "./lib/react.js";

let state;
function Profile() {
  const [user, setUser] = useState({ name: "Ada", city: "London" });
  const [open, setOpen] = useState(false);
  state = `${user.name}, ${user.city}, ${open ? "open" : "closed"}`;
  function save(form) {
    setUser(Object.fromEntries(form));
    setOpen(false);
  }
  return (
    <Dialog.Root open={open} onOpenChange={setOpen}>
      <p>{`${user.name} of ${user.city}`}</p>
      <Dialog.Trigger>Edit profile</Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay style={{ position: "fixed", inset: 0, background: "#0008" }} />
        <Dialog.Content aria-describedby={undefined} style={{ position: "fixed", inset: "30%", background: "white" }}>
          <Dialog.Title>Profile</Dialog.Title>
          <form action={save}>
            <label>Name <input name="name" defaultValue={user.name} /></label>
            <label>City <input name="city" defaultValue={user.city} /></label>
            <button>Save</button>
          </form>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
render(<Profile />);
export default () => state;
