// The types go in the build, so the served file's lines differ from these.
interface Order {
  lines?: { price: number }[];
}

interface Props {
  user: string;
}

function total(order: Order): number {
  return order.lines!.reduce((sum, line) => sum + line.price, 0); // The planted error.
}

export function Cart({ user }: Props) {
  return (
    <main>
      <h1>Welcome, {user}</h1>
      <button onClick={() => total({})}>Check out</button>
    </main>
  );
}
