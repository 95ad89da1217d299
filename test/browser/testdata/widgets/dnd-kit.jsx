import { DndContext, useDraggable, useDroppable } from "@dnd-kit/core";
import { useState } from "react";
import { render } from "./lib/react.js";

function Card() {
  const { setNodeRef, listeners, attributes, transform } = useDraggable({ id: "card" });
  return <button ref={setNodeRef} {...listeners} {...attributes} style={{ translate: transform && `${transform.x}px ${transform.y}px` }}>Fix login</button>;
}

function Column({ id, children }) {
  return <section ref={useDroppable({ id }).setNodeRef} aria-label={id} style={{ width: 200, height: 200, border: "1px solid" }}><h2>{id}</h2>{children}</section>;
}

let state;
function Board() {
  const [column, setColumn] = useState("Planned");
  state = column;
  return (
    <DndContext onDragEnd={({ over }) => over && setColumn(over.id)}>
      <div style={{ display: "flex", gap: 20 }}>{["Planned", "Doing", "Done"].map((id) => <Column key={id} id={id}>{id === column && <Card />}</Column>)}</div>
    </DndContext>
  );
}
render(<Board />);
export default () => state;
