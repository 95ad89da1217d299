export const metadata = { title: "Tickets", icons: "data:," };

export default function Layout({ children }) {
  return <html lang="en"><body><main>{children}</main></body></html>;
}
