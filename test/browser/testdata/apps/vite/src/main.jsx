import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function App() {
  const [tasks, setTasks] = useState();
  const ask = async (options) => setTasks(await (await fetch("/state", options)).json());
  const save = (all) => ask({ method: "PUT", body: JSON.stringify(all) });
  useEffect(() => void ask(), []);
  if (!tasks) return null;

  const toggle = (task) => save(tasks.map((each) => (each === task ? { ...task, done: !task.done } : each)));
  return (
    <>
      <form action={(form) => save([...tasks, { title: form.get("title"), done: false }])}><input name="title" aria-label="New task" /></form>
      {tasks.map((task) => <label key={task.title}><input type="checkbox" checked={task.done} onChange={() => toggle(task)} />{task.title}</label>)}
      <p>{`${tasks.filter((task) => !task.done).length} left`}</p>
    </>
  );
}

createRoot(document.querySelector("main")).render(<App />);
