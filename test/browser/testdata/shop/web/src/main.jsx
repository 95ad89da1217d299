import { useState } from "react";
import { createRoot } from "react-dom/client";
import { Cart } from "./Cart.tsx";

function App() {
  const [user, setUser] = useState(document.cookie.split("=")[1]);
  const [email, setEmail] = useState("someone@example.com");
  const [password, setPassword] = useState("");

  async function logIn(event) {
    event.preventDefault();
    const answer = await fetch("/api/login", { method: "POST", headers: { Authorization: "Basic " + btoa(`${email}:${password}`) } });
    setUser((await answer.json()).name);
  }

  if (user) return <Cart user={user} />;
  return (
    <form onSubmit={logIn}>
      <label>Email <input type="email" value={email} onChange={(event) => setEmail(event.target.value)} /></label>
      <label>Password <input type="password" value={password} onChange={(event) => setPassword(event.target.value)} /></label>
      <button disabled={!password}>Log in</button>
    </form>
  );
}

createRoot(document.getElementById("root")).render(<App />);
